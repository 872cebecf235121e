#pragma once

#include "gpu_kernels/panel/bunch_kaufman_kernels.h"
#include "steps/step_plan.h"

namespace blastoff {

// A = L D L^H or U D U^H on the device, with transposes in place of adjoints if A is symmetric.
class BunchKaufman {
 public:
  void plan(StepPlan& plan, Index order);

  // A is symmetric or Hermitian, gapless, and starts its buffer. It is destroyed. Returns the factors, in the same
  // view of another buffer and in LAPACK's layout.
  DeviceMatrix factor(const DeviceMatrix& a);
  // 32-bit words: LAPACK's ipiv, and then each BunchKaufmanKernels::Status.
  const DeviceMatrix& pivots() const { return arrays_.pivots; }

 private:
  void multiply_out(const DeviceMatrix& a, Range steps);

  DeviceBlas* blas_ = nullptr;
  BunchKaufmanKernels* kernels_ = nullptr;
  BunchKaufmanKernels::Arrays arrays_;
};

}  // namespace blastoff
