#include "steps/qr.h"

namespace blastoff {

void QrSteps::plan(StepPlan& plan, Index length, Index count, Index cols, Index unit) {
  constexpr Index kMostWidth = 512;  // Products reach full speed at this depth.
  blas_ = &plan.blas;
  kernels_ = plan.kernels<QrKernels>();
  width_ = std::min(count, std::max(unit, std::min(kMostWidth, plan.most_depth) / unit * unit));
  for (DeviceAddress& buffer : panel_scratch_)
    plan.memory.add(buffer, QrKernels::scratch_bytes(plan.precision, length));
  plan.add(v_, length, width_);
  plan.add(s_, width_, width_);
  plan.add(projection_, width_, cols);
}

std::vector<Range> QrSteps::blocks_of(Range reflectors, bool backwards) const {
  std::vector<Range> blocks = split(reflectors.size, width_);
  for (Range& block : blocks) block.begin += reflectors.begin;
  if (backwards) std::ranges::reverse(blocks);
  return blocks;
}

DeviceMatrix QrSteps::prepare(const Reflectors& q, Range block) {
  const DeviceMatrix stored = q.stored.block({Range::between(block.begin, q.stored.rows), block});
  const DeviceMatrix v = reshaped(v_, stored.rows, block.size);
  kernels_->unpack(blas_->next(), stored, q.tau.row_block(block), v.origin);
  // S = V^H V, and then its diagonal is 1 / tau
  const DeviceMatrix s = reshaped(s_, block.size, block.size).upper();
  blas_->multiply(v.adjoint(), v, s, Accumulate::no);
  kernels_->set_diagonal(blas_->next(), s.origin, q.tau.row_block(block));
  return s;
}

void QrSteps::apply_prepared(const Reflectors& q, Range block, bool adjoint, const DeviceMatrix& c) {
  const DeviceMatrix reached = c.row_block(Range::between(block.begin, c.rows)).with_form(Form::general);
  const DeviceMatrix projection = reshaped(projection_, block.size, c.cols);
  DeviceMatrix v = reshaped(v_, reached.rows, block.size);
  DeviceMatrix s = reshaped(s_, block.size, block.size).upper();
  v.conjugated = q.stored.conjugated;
  s.conjugated = q.stored.conjugated;
  // C -= V inverse(op(S)) V^H C
  blas_->multiply(v.adjoint(), reached, projection, Accumulate::no);
  blas_->solve(adjoint ? s.adjoint() : s, projection);
  blas_->multiply(v, projection, reached, Accumulate::subtract);
}

void QrSteps::apply(const Reflectors& q, Range reflectors, bool adjoint, const DeviceMatrix& c) {
  for (const Range block : blocks_of(reflectors, !adjoint)) {
    prepare(q, block);
    apply_prepared(q, block, adjoint, c);
  }
}

void QrSteps::geqrf(const Reflectors& q, const Traffic& traffic) {
  const auto factor_panel = [&](Range cols) {
    kernels_->factor_panel(blas_->next(), q.stored, cols, q.tau.origin, panel_scratch_);
  };
  const auto update = [&](Range factored, Range later) { apply(q, factored, true, q.stored.col_block(later)); };
  Halving{traffic, factor_panel, update}.factor(q.stored);
}

void QrSteps::unmqr(const Reflectors& q, bool adjoint, const DeviceMatrix& c) {
  apply(q, {0, q.tau.rows}, adjoint, c.row_block(Range::between(c.rows - q.stored.rows, c.rows)));
}

void QrSteps::solve(const Reflectors& q, bool adjoint, const DeviceMatrix& c,
                    const std::function<void(const DeviceMatrix&)>& invert) {
  const Range top{0, q.stored.cols};
  if (!adjoint) unmqr(q, true, c);
  invert(c.row_block(top));
  if (!adjoint) return;
  blas_->clear(c.row_block(Range::between(top.end(), c.rows)));
  unmqr(q, false, c);
}

void QrSteps::solve(const Reflectors& q, bool adjoint, const DeviceMatrix& c) {
  const DeviceMatrix r = q.stored.square({0, q.stored.cols}).upper();
  solve(q, adjoint, c, [&](const DeviceMatrix& top) { blas_->solve(adjoint ? r.adjoint() : r, top); });
}

// Going backwards, a block meets only columns of the identity before its own, and leaves them alone.
void QrSteps::ungqr(const Reflectors& q) {
  const DeviceMatrix& a = q.stored;
  const Range without_reflectors = Range::between(q.tau.rows, a.cols);
  if (without_reflectors.size > 0) blas_->set_identity(a.col_block(without_reflectors));
  for (const Range block : blocks_of({0, q.tau.rows}, true)) {
    prepare(q, block);
    blas_->set_identity(a.col_block(block));
    apply_prepared(q, block, false, a.col_block(Range::between(block.begin, a.cols)));
  }
}

}  // namespace blastoff
