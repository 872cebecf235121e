#pragma once

#include "gpu_kernels/panel/reduction_kernels.h"
#include "steps/step_plan.h"

namespace blastoff {

// For each place, the row or column that goes there. Empty if each keeps its place.
using Permutation = std::vector<std::int32_t>;

// Copies a matrix on the device, with its rows and columns in another order.
class Rearrangement {
 public:
  // For permutations of up to these lengths.
  void plan(StepPlan& plan, Index rows = 0, Index cols = 0) {
    blas_ = &plan.blas;
    kernels_ = plan.kernels<ReductionKernels>();
    plan.memory.add(row_buffer_, words_at({}, rows).bytes());
    plan.memory.add(col_buffer_, words_at({}, cols).bytes());
  }

  // Once at most, and before the copies.
  void set_order(Uploader& uploader, const Permutation& rows, const Permutation& cols) {
    order_ = {upload(uploader, rows, row_buffer_), upload(uploader, cols, col_buffer_)};
    blas_->wait_for_uploads(uploader);
  }

  // to = 2^exponent * from, for a column-major `to`. `from` may be Hermitian, triangular, or real beside a complex
  // `to`.
  void copy(const DeviceMatrix& from, const DeviceMatrix& to, int exponent = 0) {
    kernels_->copy(blas_->next(), from, to, order_, exponent);
  }

 private:
  static DeviceAddress upload(Uploader& uploader, const Permutation& permutation, DeviceAddress buffer) {
    if (permutation.empty()) return {};
    uploader.push(words_at(buffer, std::ssize(permutation)),
                  [kept = permutation](const Block& block, const HostMatrix& staged) {
                    std::copy_n(kept.begin() + block.rows.begin, block.rows.size, as_words(staged));
                  });
    return buffer;
  }

  DeviceBlas* blas_ = nullptr;
  ReductionKernels* kernels_ = nullptr;
  DeviceAddress row_buffer_;
  DeviceAddress col_buffer_;
  ReductionKernels::Gather order_{};
};

}  // namespace blastoff
