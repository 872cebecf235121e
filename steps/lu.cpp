#include "steps/lu.h"

#include "core/arguments.h"

namespace blastoff {

void LuSteps::plan(StepPlan& plan, Index order) {
  blas_ = &plan.blas;
  kernels_ = plan.kernels<LuKernels>();
  pivots_ = words_at({}, order);
  mail_ = words_at({}, kernels_ != nullptr ? kernels_->mail_bytes() / 4 : 0);
  for (DeviceMatrix* words : {&pivots_, &mail_}) plan.memory.add(words->origin, words->bytes());
}

void LuSteps::getrf(const DeviceMatrix& a, const Traffic& traffic) {
  const auto factor_panel = [&](Range cols) {
    kernels_->factor_panel(blas_->next(), a, cols, pivots_.origin, mail_.origin);
  };
  const auto swap = [&](Range cols, Range factored) { laswp(a.col_block(cols), factored, false); };
  const auto update = [&](Range factored, Range later) {
    const Range below = Range::between(factored.end(), a.rows);
    swap(later, factored);
    // U12 = inverse(L11) A12
    blas_->solve(a.square(factored).unit_lower(), a.block({factored, later}));
    // A22 -= L21 U12
    blas_->multiply(a.block({below, factored}), a.block({factored, later}), a.block({below, later}),
                    Accumulate::subtract);
  };
  blas_->clear(mail_);
  Halving{traffic, factor_panel, update, swap}.factor(a);
}

void LuSteps::getrs(const DeviceMatrix& factors, Index op, const DeviceMatrix& b) {
  const Range all{0, factors.rows};
  if (op == kNoTranspose) {
    // X = inverse(U) inverse(L) P B
    laswp(b, all, false);
    blas_->solve(factors.unit_lower(), b);
    blas_->solve(factors.upper(), b);
  } else {
    // X = P^T inverse(op(L)) inverse(op(U)) B
    blas_->solve(apply_op(op, factors.upper()), b);
    blas_->solve(apply_op(op, factors.unit_lower()), b);
    laswp(b, all, true);
  }
}

}  // namespace blastoff
