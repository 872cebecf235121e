#include "steps/reduction.h"

namespace blastoff {
namespace {

// Every step reads the panels, and multiplying them out is a pass over the matrix.
constexpr Index kPanelWidth = 64;

}  // namespace

void Reduction::plan(StepPlan& plan, To form, Index order) {
  blas_ = &plan.blas;
  kernels_ = plan.kernels<ReductionKernels>();
  form_ = form;
  plan.add(m_, order, order);
  if (!is_hermitian()) plan.add(adjoint_, order, order);
  plan.add(left_panel_, order, kPanelWidth);
  plan.add(right_panel_, order, kPanelWidth);
  plan.add(notes_, order + kPanelWidth, kNotes);
}

void Reduction::run() {
  kernels_->start(blas_->next(), m_, is_hermitian() ? 1 : 0, note(kX), note(kDiagonal));
  if (!is_hermitian()) kernels_->copy(blas_->next(), m_.adjoint(), adjoint_);
  for (Index j = 0; j < m_.cols; ++j) {
    if (!is_hermitian()) step(j, false);
    if (j + 1 == m_.cols) break;
    step(j, !is_hermitian());
    if (panel_cols_ == kPanelWidth) multiply_out(j + 1);
  }
}

void Reduction::step(Index j, bool from_right) {
  const bool is_off_diagonal = from_right || is_hermitian();
  ReductionKernels::Step step{.m = m_,
                              .adjoint = is_hermitian() ? m_.origin : adjoint_.origin,
                              .p = left_panel_.origin,
                              .q = right_panel_.origin,
                              .count = panel_cols_,
                              .j = j,
                              .top = is_off_diagonal ? j + 1 : j,
                              .x = note(steps_ % 2),
                              .next = note(1 - steps_ % 2),
                              .dots = note(kDots),
                              .beta = note(is_off_diagonal ? kOffDiagonal : kDiagonal),
                              .tau = note(from_right ? kRightTau : kLeftTau),
                              .diagonal = note(kDiagonal)};
  if (from_right) {
    std::swap(step.m.origin, step.adjoint);
    std::swap(step.p, step.q);
  }
  kernels_->step(blas_->next(), step);
  panel_cols_ += is_hermitian() ? 2 : 1;
  ++steps_;
}

void Reduction::multiply_out(Index first) {
  const Range rest = Range::between(first, m_.rows);
  const DeviceMatrix p = left_panel_.row_block(rest);
  const DeviceMatrix q = right_panel_.row_block(rest);
  blas_->multiply(p, q.adjoint(), m_.square(rest), Accumulate::subtract);
  if (!is_hermitian()) blas_->multiply(q, p.adjoint(), adjoint_.square(rest), Accumulate::subtract);
  panel_cols_ = 0;
}

Reflectors Reduction::reflectors_in(const DeviceMatrix& matrix, Index first_row, Note tau) const {
  const Range reflectors{0, matrix.rows - first_row};
  return {matrix.block({{first_row, reflectors.size}, reflectors}), note(tau).row_block(reflectors)};
}

}  // namespace blastoff
