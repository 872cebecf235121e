#include "steps/reflectors.h"

namespace blastoff {

Reflectors::ScratchSizes Reflectors::scratch_sizes(Precision precision, Index length, Index cols, Index width) {
  const Index bytes = element_bytes(precision);
  return {length * width * bytes, std::max(width * width, kStrip * kStrip) * bytes, width * cols * bytes};
}

std::vector<Range> Reflectors::blocks_of(Range which, bool backwards) const {
  std::vector<Range> blocks = split(which.size, width_);
  for (Range& block : blocks) block.begin += which.begin;
  if (backwards) std::ranges::reverse(blocks);
  return blocks;
}

void Reflectors::prepare(Range block) {
  const DeviceMatrix stored = a_.block({Range::between(block.begin, a_.rows), block});
  const DeviceMatrix v = gapless(v_, stored.rows, block.size);
  kernels_.unpack(resident_.next(), stored, tau_.row_block(block), v_);
  resident_.multiply(v.adjoint(), v, upper_of(gapless(s_, block.size, block.size)), Accumulate::no);
  kernels_.set_diagonal(resident_.next(), s_, tau_.row_block(block));
}

void Reflectors::apply_prepared(Range block, bool adjoint, const DeviceMatrix& c) {
  const DeviceMatrix reached = c.row_block(Range::between(block.begin, c.rows)).with_form(Form::general);
  const DeviceMatrix projection = gapless(projection_, block.size, c.cols);
  DeviceMatrix v = gapless(v_, reached.rows, block.size);
  DeviceMatrix s = upper_of(gapless(s_, block.size, block.size));
  v.conjugated = s.conjugated = a_.conjugated;
  resident_.multiply(v.adjoint(), reached, projection, Accumulate::no);
  resident_.solve(adjoint ? s.adjoint() : s, projection);
  resident_.multiply(v, projection, reached, Accumulate::subtract);
}

void Reflectors::apply(Range which, bool adjoint, const DeviceMatrix& c) {
  for (const Range block : blocks_of(which, !adjoint)) {
    prepare(block);
    apply_prepared(block, adjoint, c);
  }
}

// Going backwards, a block meets only columns of the identity before its own, and leaves them alone.
void Reflectors::form_q() {
  const Range plain = Range::between(tau_.rows, a_.cols);
  if (plain.size > 0) resident_.set_identity(a_.col_block(plain));
  for (const Range block : blocks_of({0, tau_.rows}, true)) {
    prepare(block);
    resident_.set_identity(a_.col_block(block));
    apply_prepared(block, false, a_.col_block(Range::between(block.begin, a_.cols)));
  }
}

}  // namespace blastoff
