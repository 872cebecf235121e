#include "steps/reduction.h"

namespace blastoff {
namespace {

// Every step reads the panels, and multiplying them out is a pass over the matrix.
constexpr Index kPanelWidth = 64;

}  // namespace

Reduction::ScratchSizes Reduction::scratch_sizes(Precision precision, Index order) {
  const Index panel = order * kPanelWidth * element_bytes(precision);
  return {panel, panel, (order + kPanelWidth) * kNotes * element_bytes(precision)};
}

Reduction::Reduction(Resident& resident, ReductionKernels& kernels, const DeviceMatrix& m, DeviceAddress adjoint,
                     const DeviceAddress* scratch)
    : resident_(resident),
      kernels_(kernels),
      m_(m),
      adjoint_(adjoint),
      p_{scratch[0], m.precision, m.rows, kPanelWidth, m.rows},
      q_(p_.copy_at(scratch[1])),
      notes_{scratch[2], m.precision, m.rows + kPanelWidth, kNotes, m.rows + kPanelWidth} {}

void Reduction::run() {
  kernels_.start(resident_.next(), m_, is_hermitian() ? 1 : 0, note(kX), note(kDiagonal));
  if (!is_hermitian()) kernels_.copy(resident_.next(), m_.adjoint(), m_.copy_at(adjoint_));
  for (Index j = 0; j < m_.cols; ++j) {
    if (!is_hermitian()) step(j, false);
    if (j + 1 == m_.cols) break;
    step(j, !is_hermitian());
    if (count_ == kPanelWidth) multiply_out(j + 1);
  }
}

void Reduction::step(Index j, bool from_right) {
  const bool is_off_diagonal = from_right || is_hermitian();
  ReductionKernels::Step step{.m = m_,
                              .adjoint = is_hermitian() ? m_.origin : adjoint_,
                              .p = p_.origin,
                              .q = q_.origin,
                              .count = count_,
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
  kernels_.step(resident_.next(), step);
  count_ += is_hermitian() ? 2 : 1;
  ++steps_;
}

void Reduction::multiply_out(Index first) {
  const Range rest = Range::between(first, m_.rows);
  const DeviceMatrix p = p_.row_block(rest);
  const DeviceMatrix q = q_.row_block(rest);
  resident_.multiply(p, q.adjoint(), m_.square(rest), Accumulate::subtract);
  if (!is_hermitian()) resident_.multiply(q, p.adjoint(), m_.copy_at(adjoint_).square(rest), Accumulate::subtract);
  count_ = 0;
}

Reduction::Transformation Reduction::transformation(const DeviceMatrix& matrix, Index first_row, Note tau) const {
  const Range reflectors{0, matrix.rows - first_row};
  return {matrix.block({{first_row, reflectors.size}, reflectors}), note(tau).row_block(reflectors)};
}

}  // namespace blastoff
