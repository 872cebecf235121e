#include "routines/svd/singular_value_solver.h"

namespace blastoff::svd {

SingularValueSolver::SingularValueSolver(Arguments& args, char left_job, char right_job)
    : order_(std::min(args[m], args[n])),
      a_(args.matrix(a, lda, args[m], args[n])),
      overwrites_a_(left_job == 'o' || right_job == 'o'),
      s_(args.real_column(s, order_)) {
  const auto vectors = [&](char job, const Parameter& array, const Parameter& ld, Index length, Index op) {
    const Index wanted = job == 'a' ? length : job == 's' ? order_ : 0;
    const HostMatrix own =
        args.has(array) ? args.matrix(array, ld, wanted > 0 ? length : 0, wanted, op) : args.view(array, 1, 0, 0);
    return VectorOutput(job == 'o' ? args.view(a, a_.ld, length, order_, op) : own);
  };
  left_ = vectors(left_job, u, ldu, args[m], kNoTranspose);
  right_ = vectors(right_job, vt, ldvt, args[n], kConjugateTranspose);
  if (a_.rows >= a_.cols) return;
  a_ = a_.adjoint();
  std::swap(left_, right_);
}

void SingularValueSolver::plan_with_sides(StepPlan& plan, Index sides) {
  starts_with_qr_ = a_.rows > order_ || sides > 0;
  const Index larger_bytes = std::max(a_.bytes(), left_.host().bytes());
  plan.add_products(std::max({a_.rows, order_ + 1, sides}), order_);
  conditioning_.plan(plan, a_);
  left_.plan(plan, a_.bytes());
  right_.plan(plan);
  plan.memory.add(tall_, starts_with_qr_ ? larger_bytes : 0);
  plan.add(tall_tau_, starts_with_qr_ ? order_ : 0, 1);
  plain_copy_.plan(plan);
  reduction_.plan(plan, Reduction::To::bidiagonal, order_);
  bidiagonal_.plan(plan, order_, has_vectors() || sides > 0);
  qr_.plan(plan, a_.rows, order_, std::max({order_, left_.host().cols, sides}));
}

void SingularValueSolver::find_values(Run& run) {
  // 1. A = Q1 R
  conditioning_.apply(run, a_, left_.buffer(), starts_with_qr_ ? q1().stored : reduction_.matrix());
  if (starts_with_qr_) {
    qr_.geqrf(q1());
    plain_copy_.copy(q1().stored.square({0, order_}).upper(), reduction_.matrix());
  }

  // 2. R = Q B P^H
  reduction_.run();
  if (overwrites_a_) saved_.save(a_, workspace_, run.device.pool);  // The device is still busy.

  // 3. B = X diag(s) Y^T
  values_ = bidiagonal_.values(run.device, reduction_.diagonals(), true);
  for (double& value : values_) value = conditioning_.unscaled(value);
}

void SingularValueSolver::write_vectors(Run& run) {
  const auto vectors_of = [&](VectorOutput& output, Side which) {
    return output.host().cols > 0 ? output.start_from(run, bidiagonal_.vectors(which), output.host().cols)
                                  : DeviceMatrix{};
  };
  const DeviceMatrix left = vectors_of(left_, Side::left);
  const DeviceMatrix right = vectors_of(right_, Side::right);

  // V = P Y and U = Q1 Q X. A buffer whose reflectors have been applied is spare.
  if (right.cols > 0) {
    qr_.unmqr(reduction_.p(), false, right);
    right_.download(run, right_.restore(run, right, conditioning_.ordering().cols, reduction_.adjoint().origin));
  }
  if (left.cols > 0) {
    qr_.unmqr(reduction_.q(), false, left.square({0, order_}));
    if (starts_with_qr_) qr_.unmqr(q1(), false, left);
    const DeviceAddress room = starts_with_qr_ ? tall_ : reduction_.matrix().origin;
    left_.download(run, left_.restore(run, left, conditioning_.ordering().rows, room));
  }
}

Index SingularValueSolver::conclude(CopyPool& /*pool*/) {
  store_reals(values_.data(), s_);
  return 0;
}

}  // namespace blastoff::svd
