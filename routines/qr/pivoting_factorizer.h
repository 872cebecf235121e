#pragma once

#include "gpu_kernels/panel/pivoted_qr_kernels.h"
#include "routines/qr/whole_factorizer.h"

namespace blastoff::qr {

// For the drivers that start with A P = Q R, and have `jpvt` to fix columns and to receive P.
class PivotingFactorizer : public WholeFactorizer {
 public:
  Workload workload() const override;
  Index conclude(CopyPool& pool) override;
  void fill_trial() const override;

 protected:
  explicit PivotingFactorizer(Arguments& args);

  void plan_with_pivots(StepPlan& plan, Index sides);
  // Overwrites A, and returns when the factors and `column_order()` are in host memory.
  Reflectors factor_with_pivots(Run& run);
  // For each place, the column of A that went there.
  const Permutation& column_order() const { return column_order_; }

  DeviceMatrix room_;  // As large as A, and free once A is factored.

 private:
  // Moves the fixed columns to the front as LAPACK does, and returns their number.
  Index order_fixed_columns();

  Integers pivots_;
  Permutation column_order_;
  Permutation chosen_;  // As `column_order_`, but counting the columns after the fixed ones have moved.
  Rearrangement fixing_;
  PivotedQrKernels* kernels_ = nullptr;
  PivotedQrKernels::Scratch scratch_;
  DeviceMatrix order_words_;
};

}  // namespace blastoff::qr
