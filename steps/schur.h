#pragma once

#include "gpu_kernels/schur/bulge_kernels.h"
#include "steps/rearrangement.h"
#include "steps/schur/early_deflation.h"

namespace blastoff {

// The multishift QR iteration: H = Z T Z^H, where T is a Schur form. The host deflates a small window at the end of
// H, and finds shifts there. The device makes the sweeps, and every product outside the window.
class SchurIteration {
 public:
  // With less than the vectors, there is no Z. With only the values, T is right only in its diagonal blocks.
  enum class Wanted { values, form, vectors };
  void plan(StepPlan& plan, Index order, Wanted wanted);

  // Z, which must start as the Q of the Hessenberg reduction.
  DeviceMatrix vectors() const { return both_.row_block({0, order_}); }
  DeviceMatrix form() const;

  // Ignores what is below the subdiagonal of `hessenberg`, which is triangular outside `active`. Returns the
  // eigenvalues in the order of T. Throws Declined if the iteration does not converge.
  std::vector<Scalar> run(Device& device, const DeviceMatrix& hessenberg, Range active);

 private:
  // An element on or beside H's diagonal, as `fetch_diagonals` saw it.
  Scalar on_host(Index row, Index col) const {
    return load_scalar(diagonals_.precision, diagonals_.at(row - col + 1, col));
  }
  void fetch_diagonals(Index count);
  void fetch(const DeviceMatrix& from, const HostMatrix& to);
  void send(const HostMatrix& from, const DeviceMatrix& to);
  HostMatrix in_memory(std::vector<Scalar>& memory, Precision precision, Index rows, Index cols) const;

  Deflation deflate(Range unreduced);
  void sweep(Range unreduced, const std::vector<ShiftPair>& shifts);
  // The part of `both_` that a transformation of these rows and columns must reach.
  Index first_row(Range unreduced) const;
  Index end_col(Range unreduced) const { return wanted_ == Wanted::values ? unreduced.end() : order_; }

  DeviceBlas* blas_ = nullptr;
  BulgeKernels* kernels_ = nullptr;
  Device* device_ = nullptr;
  Rearrangement plain_copy_;
  Index order_ = 0;
  Wanted wanted_{};
  // Z lies above H, so one launch multiplies the columns of both. There is a spare row above H and one below it.
  DeviceMatrix both_;
  DeviceMatrix product_;
  DeviceMatrix deflated_;
  DeviceMatrix shifts_;
  DeviceAddress moves_;
  HostMatrix diagonals_;
  std::array<std::vector<Scalar>, 3> memory_;
};

}  // namespace blastoff
