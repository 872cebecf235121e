#include "routines/qr/pivoting_factorizer.h"

namespace blastoff::qr {

PivotingFactorizer::PivotingFactorizer(Arguments& args)
    : WholeFactorizer(args.matrix(a, lda, args[m], args[n])), pivots_(args.integers(jpvt)) {}

Workload PivotingFactorizer::workload() const {
  Workload load = WholeFactorizer::workload();
  load.lapack = {.steps = 2 * extent(order()), .reread_bytes = factoring_passes_bytes(a_.host)};
  return load;
}

void PivotingFactorizer::plan_with_pivots(StepPlan& plan, Index sides) {
  const Index cols = a_.host.cols;
  plan_with_sides(plan, sides);
  plan.add(room_, a_.host.rows, cols);
  fixing_.plan(plan, 0, cols);
  kernels_ = plan.kernels<PivotedQrKernels>();
  for (DeviceAddress& buffer : scratch_) plan.memory.add(buffer, cols * PivotedQrKernels::kScratchPerColumn);
  order_words_ = words_at({}, cols);
  plan.memory.add(order_words_.origin, order_words_.bytes());
}

Index PivotingFactorizer::order_fixed_columns() {
  column_order_ = identity_permutation(a_.host.cols);
  Index count = 0;
  for (Index col = 0; col < a_.host.cols; ++col) {
    if (pivots_[col] != 0) std::swap(column_order_.data()[col], column_order_.data()[count++]);
  }
  return count;
}

Reflectors PivotingFactorizer::factor_with_pivots(Run& run) {
  const Index fixed_count = order_fixed_columns();
  acquire_finite(run, a_, a_.host);
  fixing_.set_order(run.device.uploader, {}, column_order_);
  fixing_.copy(a_.device, room_);
  kernels_->factor(run.blas.next(), room_, fixed_count, a_.device.origin, tau_.origin, order_words_.origin,
                   scratch_);

  write_factors(run);
  chosen_.resize(column_order_.size());
  run.download_now(order_words_, chosen_.data());
  for (std::int32_t& column : chosen_) column = column_order_.at(static_cast<std::size_t>(column));
  column_order_.swap(chosen_);
  return {a_.device.col_block({0, order()}), tau_};
}

Index PivotingFactorizer::conclude(CopyPool& /*pool*/) {
  for (Index place = 0; place < a_.host.cols; ++place) pivots_.set(place, column_order_.data()[place] + 1);
  return 0;
}

void PivotingFactorizer::fill_trial() const {
  WholeFactorizer::fill_trial();
  for (Index col = 0; col < a_.host.cols; ++col) pivots_.set(col, 0);
}

}  // namespace blastoff::qr
