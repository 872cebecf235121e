#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// The order of the largest triangle that a work-group solves with. It is a multiple of kDiagonalBlock.
inline Index solve_order_for(Index threads) { return std::max(kDiagonalBlock, 2 * threads); }

// Launches triangles.cl and substitution.cl.
class TriangleKernel {
 public:
  static constexpr const char* kName = "triangle";
  TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir);

  // C = (the diagonal blocks of A) * B
  cl::Event multiply(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c) {
    return run(multiply_, stream, a, b, c, divide_up(a.rows, kDiagonalBlock));
  }
  // X = inverse(A) * (B + X), where A has at most `solve_order()` rows. If B is X, X = inverse(A) * X.
  cl::Event solve(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x) {
    return run(substitute_, stream, a, b, x, 1);
  }
  Index solve_order() const { return solve_order_for(program_.threads); }
  // Makes a column-major block what it would be in the identity matrix.
  void set_identity(const Stream& stream, const DeviceMatrix& part);

 private:
  static cl::Event run(Kernel& kernel, const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b,
                       const DeviceMatrix& c, Index blocks);

  Program program_;
  Kernel multiply_ = program_.kernel("multiply_blocks");
  Kernel substitute_ = program_.kernel("substitute");
  Kernel set_identity_ = program_.kernel("set_identity");
};

}  // namespace blastoff
