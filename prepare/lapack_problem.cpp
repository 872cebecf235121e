#include "prepare/lapack_problem.h"

#include <random>

namespace blastoff {
namespace {

// A pattern that repeated would make the matrix singular.
template <class Real>
void fill_with_reals(const HostMatrix& matrix, double scale) {
  std::minstd_rand random;  // NOLINT(cert-msc51-cpp): trials must be repeatable.
  const auto factor = static_cast<Real>(scale / std::minstd_rand::max());
  std::generate_n(reinterpret_cast<Real*>(matrix.origin), matrix.bytes() / Index{sizeof(Real)}, [&] {
    return factor * static_cast<Real>(2 * static_cast<Index>(random()) - Index{std::minstd_rand::max()});
  });
}

void fill_at_random(const HostMatrix& matrix, double scale) {
  (is_double(matrix.precision) ? fill_with_reals<double> : fill_with_reals<float>)(matrix, scale);
}

// LU and QR get a random matrix, which needs pivoting. The rest get one near the identity: that is positive
// definite, and valid as any kind of factors.
void fill_input(const Factorization& task) {
  const bool is_random = task.factorizes && task.factors != Factors::cholesky;
  fill_at_random(task.a, is_random ? 1 : 0.25 / static_cast<double>(task.a.rows));
  fill_at_random(task.b, 1);
  with_element_type(task.precision(), [&]<class T>(T) {
    for (Index i = 0; i < task.order && !is_random; ++i) {
      *reinterpret_cast<T*>(task.a.at(i, i)) = 1;
      *reinterpret_cast<T*>(task.tau.at(i, 0)) = 2;
    }
  });
  for (Index i = 0; i < task.a.cols; ++i) task.pivots.set(i, task.order);
}

}  // namespace

LapackProblem::LapackProblem(const Trial& trial) : call_(trial.call()) {
  using enum Parameter;
  const Index element = element_bytes(call_.precision());
  const Task task = to_job(call_).task;
  if (const auto* spectrum = std::get_if<Spectrum>(&task)) {
    allocate(a, spectrum->a.bytes());
    const bool is_wide = spectrum->a.transposed;
    allocate(b, (is_wide ? spectrum->right : spectrum->left).bytes());
    allocate(c, call_[ldc] * call_[n] * element);
  } else {
    allocate(a, std::get<Factorization>(task).a.bytes());
    for (const Parameter other : {b, c}) allocate(other, std::get<Factorization>(task).b.bytes());
  }
  // Only what a call touches takes memory.
  for (const Parameter size : {lwork, lrwork}) call_.set(size, std::min<Index>(call_[size], INT32_MAX));
  allocate(work_array, call_[lwork] * element);
  allocate(rwork, call_[lrwork] * element);
  for (const Parameter small : {ipiv, tau, x, iwork, isuppz, info, found, abstol})
    allocate(small, (call_[m] + call_[n] + call_[liwork]) * Index{sizeof(Scalar)});
  std::fill_n(call_.address(abstol), sizeof(double), std::byte{});
  for (const Parameter bound : {vl, vu, il, iu}) call_.set_address(bound, call_.address(abstol));
}

void LapackProblem::allocate(Parameter array, Index bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  call_.set_address(array, arrays_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size)).get());
}

Call LapackProblem::fresh_call() {
  const Task task = to_job(call_).task;
  if (const auto* spectrum = std::get_if<Spectrum>(&task)) fill_at_random(spectrum->a, 1);
  if (const auto* factorization = std::get_if<Factorization>(&task)) fill_input(*factorization);
  return call_;
}

}  // namespace blastoff
