#pragma once

#include "gpu_kernels/panel/reduction_kernels.h"
#include "steps/step_plan.h"

namespace blastoff {

// For each place, the row or column that goes there. Empty if each keeps its place.
using Permutation = std::vector<std::int32_t>;

Permutation identity_permutation(Index size);
Permutation inverse_of(const Permutation& permutation);
Permutation reversal(Index size);

// Returns the buffer, or null if there are no words.
DeviceAddress upload_words(Uploader& uploader, const std::vector<std::int32_t>& words, DeviceAddress buffer);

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
    order_ = {upload_words(uploader, rows, row_buffer_), upload_words(uploader, cols, col_buffer_)};
    blas_->wait_for_uploads(uploader);
  }

  // to = 2^exponent * from, for a column-major `to`. `from` may be Hermitian, triangular, or real beside a complex
  // `to`.
  void copy(const DeviceMatrix& from, const DeviceMatrix& to, int exponent = 0) {
    kernels_->copy(blas_->next(), from, to, order_, exponent);
  }

 private:
  DeviceBlas* blas_ = nullptr;
  ReductionKernels* kernels_ = nullptr;
  DeviceAddress row_buffer_;
  DeviceAddress col_buffer_;
  ReductionKernels::Gather order_{};
};

}  // namespace blastoff
