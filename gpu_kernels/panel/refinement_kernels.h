#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches refinement.cl, in double precision.
class RefinementKernels {
 public:
  static constexpr const char* kName = "refinement";
  RefinementKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // The matrices of these two are gapless, and start their buffers.
  void narrow(const Stream& stream, const DeviceMatrix& from, DeviceAddress single);
  void add_widened(const Stream& stream, DeviceAddress single, const DeviceMatrix& to);

  struct ColumnSizes {
    double sum;      // Of the moduli.
    double largest;  // In |re| + |im|, and infinite for NaN.
  };
  // `sizes` starts its buffer, and gets ColumnSizes for each column.
  void measure_columns(const Stream& stream, const DeviceMatrix& matrix, DeviceAddress sizes);

 private:
  Program program_;
  Kernel narrow_ = program_.kernel("narrow");
  Kernel add_widened_ = program_.kernel("add_widened");
  Kernel measure_columns_ = program_.kernel("measure_columns");
};

}  // namespace blastoff
