#pragma once

#include "gpu_kernels/strips.h"

namespace blastoff {

class TriangleKernel {
 public:
  static constexpr const char* kName = "triangle";
  TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir);

  // C = (the diagonal blocks of A) * B
  cl::Event multiply(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c) {
    return run(multiply_, stream, a, b, c, divide_up(a.rows, kDiagonalBlock));
  }
  // X = inverse(A) * (B + X), where A has at most `solve_order()` rows. If B is X, it counts once.
  cl::Event solve(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x) {
    return run(substitute_, stream, a, b, x, 1);
  }
  // A multiple of kDiagonalBlock.
  Index solve_order() const { return std::max(kDiagonalBlock, 2 * threads_); }
  // Makes a column-major block what it would be in the identity matrix.
  void set_identity(const Stream& stream, const DeviceMatrix& part);

 private:
  cl::Event run(cl::Kernel& kernel, const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b,
                const DeviceMatrix& c, Index blocks) const;

  Index threads_;
  cl::Kernel multiply_;
  cl::Kernel substitute_;
  cl::Kernel set_identity_;
};

}  // namespace blastoff
