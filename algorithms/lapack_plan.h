// The kernels and the device memory of a factorization.
#pragma once

#include "algorithms/reflectors.h"
#include "gpu_kernels/kernel_library.h"

namespace blastoff {

struct LapackKernels {
  GemmKernels* gemm = nullptr;
  TriangleKernel* triangles = nullptr;
  // At most one of these.
  LuKernels* lu = nullptr;
  CholeskyKernel* cholesky = nullptr;
  QrKernels* qr = nullptr;

  // Builds those that the method takes. Empty if the device cannot run one.
  static std::optional<LapackKernels> find(KernelLibrary& library, Method method, Precision precision);
};

struct LapackPlan {
  // The buffers. `kSmall` has the pivots or tau, and `kSpare` is for an inverse or for LU's mail.
  enum : std::size_t { kA, kB, kSmall, kSpare, kProducts, kReflectors = kProducts + 3 };

  Resident::ScratchSizes products;
  Index reflector_width;
  std::vector<Index> buffer_sizes;

  // Empty if the matrices do not fit.
  static std::optional<LapackPlan> make(const Factorization& task, const LapackKernels& kernels,
                                        const MemoryLimits& limits, Index compute_units);
};

}  // namespace blastoff
