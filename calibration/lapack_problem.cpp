#include "calibration/lapack_problem.h"

#include <random>

namespace blastoff {
namespace {

Factorization task_of(const Call& call) {
  Operands operands(call);
  return to_factorization(operands);
}

// A pattern that repeated would make the matrix singular.
template <class Real>
void fill_at_random(const HostMatrix& matrix, double scale) {
  std::minstd_rand random;  // NOLINT(cert-msc51-cpp): trials must be repeatable.
  const auto factor = static_cast<Real>(scale / std::minstd_rand::max());
  std::generate_n(reinterpret_cast<Real*>(matrix.origin), matrix.bytes() / Index{sizeof(Real)}, [&] {
    return factor * static_cast<Real>(2 * static_cast<Index>(random()) - Index{std::minstd_rand::max()});
  });
}

}  // namespace

LapackProblem::LapackProblem(const Trial& trial) : call_(trial.call()), task_(task_of(call_)) {
  using enum Parameter;
  const auto room_for = [](Index bytes) { return divide_up(bytes, sizeof(Scalar)); };
  const Index a_room = room_for(task_.a.bytes());
  const Index b_room = room_for(task_.b.bytes());
  memory_.resize(static_cast<std::size_t>(a_room + b_room + task_.order + call_[lwork]));
  pivots_.resize(static_cast<std::size_t>(task_.a.cols), task_.order);
  call_.set_address(a, memory_.data());
  for (const Parameter other : {b, c}) call_.set_address(other, memory_.data() + a_room);
  call_.set_address(tau, memory_.data() + a_room + b_room);
  call_.set_address(work_array, memory_.data() + a_room + b_room + task_.order);
  call_.set_address(ipiv, pivots_.data());
  call_.set_address(info, &info_);
  task_ = task_of(call_);
}

// LU and QR get a random matrix, which needs pivoting. The rest get one near the identity: that is positive
// definite, and valid as any kind of factors.
Call LapackProblem::fresh_call() {
  const bool is_random = task_.factorizes && task_.factors != Factors::cholesky;
  const auto fill = is_double(task_.precision()) ? fill_at_random<double> : fill_at_random<float>;
  fill(task_.a, is_random ? 1 : 0.25 / static_cast<double>(task_.a.rows));
  fill(task_.b, 1);
  with_element_type(task_.precision(), [&]<class T>(T) {
    for (Index i = 0; i < task_.order && !is_random; ++i) {
      *reinterpret_cast<T*>(task_.a.at(i, i)) = 1;
      *reinterpret_cast<T*>(task_.tau.at(i, 0)) = 2;
    }
  });
  return call_;
}

}  // namespace blastoff
