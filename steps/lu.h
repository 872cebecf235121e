#pragma once

#include "gpu_kernels/panel/lu_kernels.h"
#include "steps/halving.h"
#include "steps/step_plan.h"

namespace blastoff {

// P A = L U on the device.
class LuSteps {
 public:
  void plan(StepPlan& plan, Index order);

  // They are 32-bit words that count from 0.
  const DeviceMatrix& pivots() const { return pivots_; }
  void getrf(const DeviceMatrix& a, const Traffic& traffic);
  // A word that is not zero after `getrf` if a panel's work-groups waited for each other in vain.
  DeviceMatrix gave_up() const { return mail_.row_block({0, 1}); }
  void keep_groups_apart() { kernels_->keep_groups_apart(); }
  // B = inverse(op(A)) B
  void getrs(const DeviceMatrix& factors, Index op, const DeviceMatrix& b);

 private:
  void laswp(const DeviceMatrix& matrix, Range rows, bool backwards) {
    kernels_->swap_rows(blas_->next(), matrix, pivots_.origin, rows, backwards);
  }

  DeviceBlas* blas_ = nullptr;
  LuKernels* kernels_ = nullptr;
  DeviceMatrix pivots_;
  DeviceMatrix mail_;
};

}  // namespace blastoff
