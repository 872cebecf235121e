// LU, Cholesky and QR of a matrix on the device, as one recursion over its columns.
//
// Halving keeps nearly all of the arithmetic in large products. It also leaves the right half untouched until the
// left is done, so the device starts on the first panel while the others are still on their way.
#pragma once

#include "gpu_kernels/panel/cholesky_kernel.h"
#include "gpu_kernels/panel/lu_kernels.h"
#include "steps/reflectors.h"

namespace blastoff {

// How a matrix comes and goes while the device works on it. By default it stays there.
class Traffic {
 public:
  virtual ~Traffic() = default;
  // The columns before `end` are about to be used.
  virtual void need_columns(Index /*end*/) {}
  // They will not change again.
  virtual void finished_columns(Index /*end*/) {}
};

void factor_lu(Resident& resident, LuKernels& kernels, const DeviceMatrix& a, DeviceAddress pivots,
               DeviceAddress mail, Traffic& traffic);
// For a lower triangle, which may be a transposed view.
void factor_cholesky(Resident& resident, CholeskyKernel& kernel, const DeviceMatrix& a, Traffic& traffic);
void factor_qr(Reflectors& reflectors, const DeviceMatrix& a, Traffic& traffic);

}  // namespace blastoff
