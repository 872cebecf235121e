#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches eigenvectors.cl. A Schur form is column-major, and the vectors are a gapless square that starts its
// buffer.
class EigenvectorKernels {
 public:
  static constexpr const char* kName = "eigenvector";
  static constexpr Index kMostRows = 32;  // One more is allowed, to keep a block of order 2 whole.
  EigenvectorKernels(const Device& device, Precision precision, const std::string& cache_dir);

  void solve_rows(const Stream& stream, const DeviceMatrix& form, Range rows, DeviceAddress vectors);
  // `exponents` has a 32-bit word for each row, and `norms` gets a real number for each column.
  void normalize(const Stream& stream, const DeviceMatrix& form, DeviceAddress exponents, int sign,
                 DeviceAddress vectors, DeviceAddress norms);

 private:
  Program program_;
  Kernel solve_rows_ = program_.kernel("solve_rows");
  Kernel normalize_ = program_.kernel("normalize_vectors");
};

}  // namespace blastoff
