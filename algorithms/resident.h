#pragma once

#include "gpu_kernels/gemm_kernels.h"
#include "gpu_kernels/triangle_kernel.h"

namespace blastoff {

// Level 3 on matrices that are already on the device, in order on one queue.
class Resident {
 public:
  Resident(GemmKernels& gemm, TriangleKernel& triangles, const cl::CommandQueue& queue, DeviceAddress scratch_a,
           DeviceAddress scratch_b)
      : gemm_(gemm), triangles_(triangles), queue_(queue), scratch_a_(scratch_a), scratch_b_(scratch_b) {}

  // The sizes of the two scratch buffers for products up to this C and depth.
  static std::array<Index, 2> scratch_sizes(const Packing& packing, const HostMatrix& c, Index depth);

  // The next operation starts after the event.
  void wait_for(const cl::Event& event) { after_ = event; }

  // C -= A * B
  cl::Event subtract_product(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c);
  // X = inverse(A) * (B + X)
  cl::Event solve(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x);
  // For a matrix without gaps.
  void clear(const DeviceMatrix& matrix);

 private:
  Stream next() { return {queue_, std::exchange(after_, {})}; }

  GemmKernels& gemm_;
  TriangleKernel& triangles_;
  const cl::CommandQueue& queue_;
  DeviceAddress scratch_a_;
  DeviceAddress scratch_b_;
  cl::Event after_;
};

}  // namespace blastoff
