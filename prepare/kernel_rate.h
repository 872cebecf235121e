#pragma once

#include "gpu_kernels/gemm/gemm_kernels.h"

namespace blastoff {

// FLOP/s of an n x n x depth product on resident data, packing included. Throws if a sample of the result is wrong.
double kernel_flops(Device& device, GemmKernels& kernels, Precision precision, Index n, Index depth, int runs);

struct KernelRate {
  Index size;
  double flops;
};

// At the first size, in doublings up to `largest`, that takes long enough to time. With a `fixed_side`, only the
// depth grows.
KernelRate kernel_rate(Device& device, GemmKernels& kernels, Index largest, double enough_seconds,
                       Index fixed_side = 0);

}  // namespace blastoff
