#pragma once

#include "gpu_kernels/panel/cholesky_kernel.h"
#include "steps/device_blas.h"
#include "steps/halving.h"

namespace blastoff {

// A = L L^H, for a lower triangle, which may be a transposed view.
void potrf(DeviceBlas& blas, CholeskyKernel& kernel, const DeviceMatrix& a, const Traffic& traffic);

// B = inverse(A) B, where A is L L^H or U^H U.
void potrs(DeviceBlas& blas, const DeviceMatrix& factor, const DeviceMatrix& b);

}  // namespace blastoff
