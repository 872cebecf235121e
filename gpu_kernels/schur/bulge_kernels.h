#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches bulges.cl.
class BulgeKernels {
 public:
  static constexpr const char* kName = "QR iteration";
  BulgeKernels(const Device& device, Precision precision, const std::string& cache_dir);

  static Index scratch_bytes(Precision precision, Index shift_count);

  struct Sweep {
    DeviceMatrix h;  // Column-major, with zeros below its subdiagonal.
    Range active;    // At least three rows, with a zero on the subdiagonal at each end.
    // The rows and columns that are kept up to date. Rows before 0 are those of a matrix stored above H.
    Index first_row;
    Index end_col;
    DeviceMatrix shifts;  // A complex column of pairs, at the start of its buffer.
    DeviceAddress scratch;
  };
  void sweep(const Stream& stream, const Sweep& sweep);

 private:
  Program program_;
  Kernel chase_bulges_ = program_.kernel("chase_bulges");
  Kernel apply_moves_ = program_.kernel("apply_moves");
};

}  // namespace blastoff
