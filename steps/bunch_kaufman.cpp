#include "steps/bunch_kaufman.h"

namespace blastoff {

void BunchKaufman::plan(StepPlan& plan, Index order) {
  blas_ = &plan.blas;
  kernels_ = plan.kernels<BunchKaufmanKernels>();
  arrays_ = BunchKaufmanKernels::Arrays::for_order(plan.precision, order);
  for (DeviceMatrix* array : arrays_.all()) plan.memory.add(array->origin, array->bytes());
}

// Any column may be the next pivot's, so no column can wait for a larger update, as it does in LU.
DeviceMatrix BunchKaufman::factor(const DeviceMatrix& a) {
  blas_->clear(arrays_.pivots);
  for (const Range steps : split(a.rows, BunchKaufmanKernels::kMostSteps)) {
    // 1. Choose the panel's pivots, and find its L and W = L D.
    blas_->clear(arrays_.panels);
    blas_->clear(arrays_.moves);
    kernels_->factor_panel(blas_->next(), a, arrays_, steps);
    if (steps.end() == a.rows) break;
    // 2. A -= L W^H
    multiply_out(a, steps);
    // 3. A = P^T A P, for the panel's interchanges.
    kernels_->move_rows(blas_->next(), a, arrays_, steps);
  }
  return a.copy_at(arrays_.factors.origin);
}

// The panel's own rows are included, because those that gave way to a pivot have yet to be eliminated.
void BunchKaufman::multiply_out(const DeviceMatrix& a, Range steps) {
  constexpr Index kWidth = BunchKaufmanKernels::kPanelWidth;
  const Range rest{a.lower ? steps.begin : 0, a.rows - steps.begin};
  const DeviceMatrix l = arrays_.panels.block({rest, {0, kWidth}});
  const DeviceMatrix w = arrays_.panels.block({rest, {kWidth, kWidth}});
  blas_->multiply(l, a.form == Form::hermitian ? w.adjoint() : w.transpose(), a.square(rest), Accumulate::subtract);
}

}  // namespace blastoff
