#include "steps/standard_form.h"

namespace blastoff {

void StandardForm::plan(StepPlan& plan, Pencil pencil, Index order) {
  blas_ = &plan.blas;
  pencil_ = pencil;
  plain_copy_.plan(plan);
  plan.add(c_, order, order);
  if (pencil == Pencil::ax_is_lambda_bx) return;
  plan.add(l_with_zeros_, order, order);
  plan.add(product_, order, order);
}

// Working on both triangles takes twice LAPACK's arithmetic, but all of it is in two large steps.
DeviceMatrix StandardForm::reduce(const DeviceMatrix& a, const DeviceMatrix& factor) {
  l_ = factor.lower ? factor : factor.adjoint();
  plain_copy_.copy(a, c_);
  if (pencil_ == Pencil::ax_is_lambda_bx) {
    // C = inverse(L) A inverse(L^H)
    blas_->solve(l_, c_);
    blas_->solve(l_.conjugate(), c_.transpose());
  } else {
    // C = L^H A L
    plain_copy_.copy(l_, l_with_zeros_);
    blas_->multiply(c_, l_with_zeros_, product_, Accumulate::no);
    blas_->multiply(l_with_zeros_.adjoint(), product_, c_, Accumulate::no);
  }
  return c_.with_form(Form::hermitian, a.lower);
}

DeviceMatrix StandardForm::original_vectors(const DeviceMatrix& y) {
  if (pencil_ != Pencil::bax_is_lambda_x) {
    // X = inverse(L^H) Y
    blas_->solve(l_.adjoint(), y);
    return y;
  }
  // X = L Y
  const DeviceMatrix x = reshaped(c_, y.rows, y.cols);
  blas_->multiply(l_with_zeros_, y, x, Accumulate::no);
  return x;
}

}  // namespace blastoff
