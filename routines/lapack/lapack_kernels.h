#pragma once

#include "gpu_kernels/kernel_library.h"
#include "gpu_kernels/panel/cholesky_kernel.h"
#include "gpu_kernels/panel/lu_kernels.h"
#include "gpu_kernels/panel/qr_kernels.h"
#include "gpu_kernels/panel/reduction_kernels.h"
#include "gpu_kernels/triangular/triangle_kernel.h"

namespace blastoff {

// The kernels that one LAPACK routine takes. The others are null.
struct LapackKernels {
  GemmKernels* gemm = nullptr;
  TriangleKernel* triangles = nullptr;
  LuKernels* lu = nullptr;
  CholeskyKernel* cholesky = nullptr;
  QrKernels* qr = nullptr;
  ReductionKernels* reduction = nullptr;

  // Builds them. Empty if the device cannot run one.
  static std::optional<LapackKernels> find(KernelLibrary& library, Operation operation, Precision precision);
};

}  // namespace blastoff
