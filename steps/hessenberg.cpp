#include "steps/hessenberg.h"

namespace blastoff {

Reflectors hessenberg_reflectors(const DeviceMatrix& reduced, const DeviceMatrix& tau, Range active) {
  const Range cols{active.begin, active.size - 1};
  return {reduced.block({{cols.begin + 1, cols.size}, cols}), tau.row_block(cols)};
}

void unghr(DeviceBlas& blas, QrSteps& qr, Rearrangement& plain_copy, const Reflectors& reflectors, Range active,
           const DeviceMatrix& q) {
  blas.set_identity(q);
  if (active.size <= 1) return;
  const DeviceMatrix reached = q.square({active.begin + 1, active.size - 1});
  plain_copy.copy(reflectors.stored.with_form(Form::general), reached);
  qr.ungqr({reached, reflectors.tau});
}

void HessenbergReduction::plan(StepPlan& plan, Index order) {
  constexpr Index kWidth = HessenbergKernels::kPanelWidth;
  blas_ = &plan.blas;
  kernels_ = plan.kernels<HessenbergKernels>();
  for (DeviceMatrix* square : {&buffers_.a, &buffers_.adjoint}) plan.add(*square, order, order);
  for (DeviceMatrix* panel : {&buffers_.v, &buffers_.y}) plan.add(*panel, order, kWidth);
  plan.add(buffers_.t, kWidth, kWidth + 1);
  plan.add(buffers_.tau, order, 1);
  qr_.plan(plan, order, order, order);
  plain_copy_.plan(plan);
}

void HessenbergReduction::run(Range active) {
  const DeviceMatrix& a = matrix();
  const Range reached{0, active.end()};
  blas_->clear(tau());
  for (Range cols : split(active.size - 1, HessenbergKernels::kPanelWidth)) {
    cols.begin += active.begin;
    const Range below = Range::between(cols.begin + 1, active.end());
    plain_copy_.copy(a.block({reached, below}).adjoint(), spare().block({below, reached}));
    kernels_->reduce_panel(blas_->next(), buffers_, cols, active.end());

    // A2 = Q^H (A2 - Y V2^H), for the later columns
    const Range later = Range::between(cols.end(), active.end());
    const Range panel{0, cols.size};
    blas_->multiply(buffers_.y.block({reached, panel}), buffers_.v.block({later, panel}).adjoint(),
                    a.block({reached, later}), Accumulate::subtract);
    qr_.unmqr({a.block({below, cols}), tau().row_block(cols)}, true,
              a.block({below, Range::between(cols.end(), a.cols)}));
  }
}

}  // namespace blastoff
