#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches hessenberg.cl, which explains the terms.
class HessenbergKernels {
 public:
  static constexpr const char* kName = "Hessenberg";
  static constexpr Index kPanelWidth = 32;
  HessenbergKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // A is gapless. `exponents` has a 32-bit word for each row.
  void balance(const Stream& stream, const DeviceMatrix& a, DeviceAddress exponents);

  // All are gapless and start their buffers. `t` has kPanelWidth rows, and one more column.
  struct Buffers {
    DeviceMatrix a;
    DeviceMatrix adjoint;  // Of A, as it is before the panel.
    DeviceMatrix v;
    DeviceMatrix y;
    DeviceMatrix t;
    DeviceMatrix tau;
  };
  // Reduces at most kPanelWidth columns, and leaves V and Y for the update of the later ones.
  void reduce_panel(const Stream& stream, const Buffers& buffers, Range cols, Index end);

 private:
  Program program_;
  Kernel balance_ = program_.kernel("balance");
  Kernel reduce_column_ = program_.kernel("reduce_column");
  Kernel multiply_by_reflector_ = program_.kernel("multiply_by_reflector");
};

}  // namespace blastoff
