#include "routines/condition/estimator.h"

#include <cmath>

namespace blastoff::condition {
namespace {

constexpr const char* kOutOfRange = "the input is not finite, or a solve needs scaling";

bool is_not_finite(Scalar x) { return !std::isfinite(x.real()) || !std::isfinite(x.imag()); }

}  // namespace

Estimator::Estimator(Arguments& args, const HostMatrix& factors, int substitutions)
    : factors_{factors},
      wants_infinity_norm_(args[norm] == norm.value_of('i')),
      substitutions_(substitutions),
      rcond_(args.real_column(rcond, 1)) {
  if (args.address(anorm) == nullptr) return;
  given_norm_ = args.scalar(anorm).real();
  args.require(!(*given_norm_ < 0), anorm);
}

Workload Estimator::workload() const {
  const HostMatrix& factors = factors_.host;
  const HostMatrix x = factors.col_block({0, 1}).with_form(Form::general);
  const double work = kUsualSolves * substitutions_ * substitution_work(factors.rows, x);
  Workload load = linear_workload(work, Use::reads, factors, factors.rows, x);
  constexpr double kRowsInStep = 40;  // The thin kernels solve this many in the time of a factorization's column.
  load.lapack.steps = kUsualSolves * substitutions_ * load.depth / kRowsInStep;
  load.lapack.serial_bytes = work * static_cast<double>(element_bytes(factors.precision));
  return load;
}

// Releases of LAPACK differ in their answers to these, and none of them solves anything for a zero.
const char* Estimator::cpu_only() const {
  const bool is_usable = !given_norm_ || (*given_norm_ > 0 && std::isfinite(*given_norm_));
  return is_usable ? nullptr : "anorm is zero or not finite";
}

bool Estimator::is_singular() const {
  return factors_.host.form != Form::unit_triangular && BadPivot().info_for(factors_.host) != 0;
}

bool Estimator::has_finite_divisors() const {
  return factors_.host.form == Form::unit_triangular || BadPivot(is_not_finite).info_for(factors_.host) == 0;
}

void Estimator::plan(StepPlan& plan) {
  plan.add_products(1, 1);  // There are none, but every driver's run starts with these kernels.
  solve_kernel_ = plan.kernels<ThinSolveKernel>();
  factors_.plan(plan.memory);
  plan.add(x_, factors_.host.rows, 1);
}

void Estimator::check_input(CopyPool& /*pool*/, Route /*mode*/) {
  if (is_singular()) throw Declined(kSingular);
  if (!has_finite_divisors()) throw Declined(kOutOfRange);
}

void Estimator::run(Run& run) {
  // 1. The factors go up. The solve kernel waits for no event, so the host does.
  run.acquire(factors_);
  wait_for(run.device.unchecked.take());
  const double norm_of_a = prepare(run);

  // 2. The infinity norm of inverse(A) is the 1-norm of its adjoint. LAPACK may give up on a solution that
  // is within a factor of n of overflowing.
  const double largest_solution = 1 / (2 * extent(x_.rows) * least_normal(x_.precision));
  of_inverse_ = estimate_one_norm(x_.precision, x_.rows, [&](Vector& x, bool by_adjoint) {
    send_x(run, x);
    solve(run, by_adjoint != wants_infinity_norm_);
    x = fetch_x(run);
    if (one_norm(x) > largest_solution) throw Declined(kOutOfRange);
  });

  // 3. rcond = 1 / (norm(inverse(A)) norm(A))
  result_ = 1 / of_inverse_.norm / norm_of_a;
  if (!(result_ * least_normal(x_.precision) <= 1)) throw Declined(kOutOfRange);
}

Index Estimator::conclude(CopyPool& /*pool*/) {
  store_scalar(rcond_.precision, rcond_.origin, result_);
  return 0;
}

void Estimator::send_x(Run& run, const Vector& x) const {
  run.device.uploader.send_in_order(run.blas.queue(), x_, [&](const Block& block, const HostMatrix& staged) {
    for (Index i = 0; i < block.rows.size; ++i)
      store_scalar(staged.precision, staged.at(i, 0), x.data()[block.rows.begin + i]);
  });
}

Vector Estimator::fetch_x(Run& run) const {
  Vector x(static_cast<std::size_t>(x_.rows));
  run.fetch(x_, [&](const Block& block, const HostMatrix& staged) {
    for (Index i = 0; i < block.rows.size; ++i)
      x.data()[block.rows.begin + i] = load_scalar(staged.precision, staged.at(i, 0));
  });
  if (std::ranges::any_of(x, is_not_finite)) throw Declined(kOutOfRange);
  return x;
}

}  // namespace blastoff::condition
