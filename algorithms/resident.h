#pragma once

#include "gpu_kernels/gemm_kernels.h"
#include "gpu_kernels/triangle_kernel.h"

namespace blastoff {

// Level 3 on matrices that are already on the device, in order on one queue.
class Resident {
 public:
  Resident(GemmKernels& gemm, TriangleKernel& triangles, const Stream& stream, DeviceAddress scratch_a,
           DeviceAddress scratch_b)
      : gemm_(gemm), triangles_(triangles), stream_(stream), scratch_a_(scratch_a), scratch_b_(scratch_b) {}

  // The sizes of the two scratch buffers for products up to this C and depth.
  static std::array<Index, 2> scratch_sizes(const Packing& packing, const HostMatrix& c, Index depth);

  // The next operation starts after the event.
  // By value, because the bindings' copy assignment releases the event twice if the driver fails to retain it.
  void wait_for(cl::Event event) { stream_.after = std::move(event); }

  // C -= A * B
  cl::Event subtract_product(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c);
  // X = inverse(A) * (B + X)
  cl::Event solve(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x);
  // For a matrix without gaps.
  void clear(const DeviceMatrix& matrix);

 private:
  Stream next() { return {stream_.queue, std::move(stream_.after), stream_.ledger}; }

  GemmKernels& gemm_;
  TriangleKernel& triangles_;
  Stream stream_;
  DeviceAddress scratch_a_;
  DeviceAddress scratch_b_;
};

}  // namespace blastoff
