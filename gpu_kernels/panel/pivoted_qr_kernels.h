#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches pivoted_qr.cl.
class PivotedQrKernels {
 public:
  static constexpr const char* kName = "pivoted QR";
  PivotedQrKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // Each is a buffer of its own, with this many bytes for each column of A.
  static constexpr Index kScratchPerColumn = 96;
  using Scratch = std::array<DeviceAddress, 3>;

  // A P = Q R, where the first `fixed_count` columns keep their places. A is destroyed, and `factors` has its
  // shape. `order` gets a 32-bit word for each place: its column, counted from 0. All of them start their buffers.
  void factor(const Stream& stream, const DeviceMatrix& a, Index fixed_count, DeviceAddress factors,
              DeviceAddress tau, DeviceAddress order, const Scratch& scratch);

 private:
  Index most_groups_;
  Program program_;
  Kernel pivot_and_reflect_ = program_.kernel("pivot_and_reflect");
  Kernel gather_factors_ = program_.kernel("gather_factors");
};

}  // namespace blastoff
