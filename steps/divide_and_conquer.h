#pragma once

#include "host/allocating.h"
#include "steps/divide_and_conquer/merge_tree.h"
#include "steps/step_plan.h"

namespace blastoff {

// The values and vectors of a real tridiagonal or bidiagonal matrix. The pool finds the values and writes each
// merge's vectors straight into the upload ring, so the host never holds a large matrix. The device multiplies
// them.
class DivideAndConquer {
 public:
  void plan(StepPlan& plan, Index order, bool has_vectors);

  // Waits for the device. Eigenvalues ascend, and singular values descend.
  std::vector<double> values(Device& device, const DeviceMatrix& diagonals, bool is_bidiagonal);
  // Follows `values`. The result is real, and valid until the next call.
  DeviceMatrix vectors(Side side);

 private:
  TwoDiagonals download(const DeviceMatrix& diagonals, bool is_bidiagonal);
  DeviceMatrix multiply_merges(const MergeTree& node, Side side, std::size_t buffer);
  void upload(const DeviceMatrix& to, const Uploader::Fill& fill);

  DeviceBlas* blas_ = nullptr;
  Device* device_ = nullptr;
  Index order_ = 0;
  std::array<DeviceMatrix, 2> products_;  // A node's vectors go in one, and its halves' in the other.
  DeviceMatrix merge_;
  std::vector<Scalar> downloaded_;
  std::optional<MergeTree> tree_;
  Allocating allocating_;
};

}  // namespace blastoff
