#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches bunch_kaufman.cl, which explains the terms. Steps are counted in the order of elimination, which starts
// an upper triangle from its last column.
class BunchKaufmanKernels {
 public:
  static constexpr const char* kName = "Bunch-Kaufman";
  // Every step reads the panels, and multiplying them out is a pass over the matrix.
  static constexpr Index kPanelWidth = 64;
  // The last step's pivot may take one column more.
  static constexpr Index kMostSteps = kPanelWidth - 1;
  BunchKaufmanKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // Each is gapless and starts its buffer.
  struct Arrays {
    // Gives them their shapes, and no memory.
    static Arrays for_order(Precision precision, Index order);
    std::array<DeviceMatrix*, 6> all() { return {&factors, &panels, &columns, &moves, &pivots, &notes}; }

    DeviceMatrix factors;
    DeviceMatrix panels;  // L beside W. They must be zeros when a panel starts, and so must `moves`.
    DeviceMatrix columns;
    DeviceMatrix moves;
    DeviceMatrix pivots;  // Zeros before the first panel.
    DeviceMatrix notes;
  };
  // The words that follow ipiv in `pivots`.
  enum Status : Index { kInfo, kOverflowed, kStatusWords };

  // M is symmetric or Hermitian, gapless, and starts its buffer.
  void factor_panel(const Stream& stream, const DeviceMatrix& m, const Arrays& arrays, Range steps);
  // Comes once the panel has been multiplied out, if any steps are left.
  void move_rows(const Stream& stream, const DeviceMatrix& m, const Arrays& arrays, Range steps);

 private:
  Index groups_from(const DeviceMatrix& m, Index step) const;
  void check_known_answer(const Device& device, Precision precision);

  Program program_;
  Kernel own_column_ = program_.kernel("own_column");
  Kernel rival_column_ = program_.kernel("rival_column");
  Kernel move_rows_ = program_.kernel("move_rows");
};

}  // namespace blastoff
