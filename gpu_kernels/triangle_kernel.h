#pragma once

#include "gpu_kernels/strips.h"

namespace blastoff {

class TriangleKernel {
 public:
  static constexpr const char* kName = "triangle";
  TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir);

  // C = (the diagonal blocks of A) * B
  cl::Event multiply(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c) {
    return run(stream, a, b, c, false);
  }
  // X = inverse(A) * (B + X), where A is at most one block. If B is X, it counts once.
  cl::Event solve(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x) {
    return run(stream, a, b, x, true);
  }
  // Makes a column-major block what it would be in the identity matrix.
  void set_identity(const Stream& stream, const DeviceMatrix& part);

 private:
  cl::Event run(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c,
                bool solve);

  Index threads_;
  cl::Kernel kernel_;
  cl::Kernel set_identity_;
};

}  // namespace blastoff
