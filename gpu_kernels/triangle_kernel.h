#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// The order of the blocks along a triangular matrix's diagonal that triangles.cl handles. A multiple of every
// variant's tile and step.
inline constexpr Index kDiagonalBlock = 128;

class TriangleKernel {
 public:
  TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir);

  // C = (the diagonal blocks of A) * B
  cl::Event multiply(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c) {
    return run(stream, a, b, c, false);
  }
  // X = inverse(A) * (B + X), where A is at most one block.
  cl::Event solve(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x) {
    return run(stream, a, b, x, true);
  }

 private:
  cl::Event run(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c,
                bool solve);

  Index threads_;
  cl::Kernel kernel_;
};

}  // namespace blastoff
