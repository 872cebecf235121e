#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches cholesky.cl.
class CholeskyKernel {
 public:
  static constexpr const char* kName = "Cholesky";
  CholeskyKernel(const Device& device, Precision precision, const std::string& cache_dir);

  // A = L L^H in the lower triangle of any view of a diagonal block, of at most kDiagonalBlock rows.
  void factor_block(const Stream& stream, const DeviceMatrix& block) {
    factor_block_.launch(stream, {1}, block.origin.buffer, strides_of(block), as_int(block.rows));
  }

 private:
  Program program_;
  Kernel factor_block_ = program_.kernel("factor_block");
};

}  // namespace blastoff
