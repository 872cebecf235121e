#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches row_sums.cl.
class RowSumKernel {
 public:
  static constexpr const char* kName = "row sum";
  RowSumKernel(const Device& device, Precision precision, const std::string& cache_dir);

  // For any view of a triangle. `sums` is a column of its precision, at the start of a buffer.
  void sum_rows(const Stream& stream, const DeviceMatrix& triangle, const DeviceMatrix& sums) {
    sum_rows_.launch(stream, {divide_up(triangle.rows, program_.threads)}, triangle.origin.buffer,
                     strides_of(triangle), as_int(triangle.rows), stored_side(triangle),
                     cl_int{triangle.form == Form::unit_triangular}, sums.origin.buffer);
  }

 private:
  Program program_;
  Kernel sum_rows_ = program_.kernel("sum_rows");
};

}  // namespace blastoff
