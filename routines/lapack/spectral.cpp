#include "routines/lapack/spectral.h"

#include <cmath>

#include "routines/lapack/linear.h"

namespace blastoff {

Workload spectral_workload(const HostMatrix& a, const HostMatrix& left, const HostMatrix& right) {
  const auto rows = static_cast<double>(a.rows);
  const auto order = static_cast<double>(a.cols);
  const double cube = order * order * order;
  const double sides = a.is_structured() ? 1 : 2;
  const bool is_tall = a.rows > a.cols;

  double work = sides * 2 * cube / 3;  // The reduction.
  for (const Index vectors : {left.cols, right.cols}) {
    // The merges, and the reflectors.
    if (vectors > 0) work += 2 * cube / 3 + order * order * std::min(order, static_cast<double>(vectors));
  }
  // The QR, and its Q.
  if (is_tall)
    work += rows * order * order - cube / 3 + static_cast<double>(left.cols) * order * (2 * rows - order);

  return {.family = Family::lapack,
          .precision = a.precision,
          .rows = extent(a.rows),
          .cols = extent(a.cols),
          .depth = extent(a.cols),
          .real_work = in_reals(work, a.precision),
          .a_bytes = stored_bytes(a),
          .c_bytes = stored_bytes(left) + stored_bytes(right),
          .lapack = {.has_vectors = left.cols > 0 || right.cols > 0,
                     .steps = order * (3 * sides + (is_tall ? 1 : 0)),
                     .panel_bytes = is_tall ? stored_bytes(a) : 0,
                     .reread_bytes = sides * cube * static_cast<double>(element_bytes(a.precision)) / 3}};
}

// The largest element is scaled to this power of two. Small elements then have as much room below as LAPACK's
// scaling leaves them.
LineSizes Conditioning::measure(const HostMatrix& a, CopyPool& pool) {
  const int largest_exponent = is_double(a.precision) ? 500 : 52;
  LineSizes sizes = line_sizes(a, pool);
  if (std::isinf(sizes.largest)) throw Declined(kNotFinite);
  precision_ = a.precision;
  largest_ = sizes.largest;
  exponent_ = sizes.largest > 0 ? std::ilogb(sizes.largest) - largest_exponent : 0;
  return sizes;
}

void Conditioning::choose(const HostMatrix& a, CopyPool& pool, bool has_vectors, Route mode) {
  // Bisection finds values over nearly the whole range of a double. Divide and conquer needs more room, so it tells
  // the vectors of small values apart over a narrower range. The caller's LAPACK may do better.
  const double widest_range = has_vectors ? 0x1p150 : 0x1p900;
  // Out of order, small values keep the digits that rounding happens to leave, and LAPACK may be the luckier.
  constexpr double kMostDisorder = 0x1p12;

  const LineSizes sizes = measure(a, pool);
  ordering_ = ordering_for(a, sizes);
  // Both a row's scale and a column's can make an element small.
  const double range = range_of(sizes.rows) * range_of(sizes.cols);
  if (mode != Route::gpu && (range > widest_range || ordering_.disorder > kMostDisorder))
    throw Declined(kTooBadlyScaled);
}

void Conditioning::choose_scale(const HostMatrix& a, CopyPool& pool, Ordering ordering) {
  measure(a, pool);
  ordering_ = std::move(ordering);
}

void Conditioning::apply(Run& run, const HostMatrix& a, DeviceAddress room, const DeviceMatrix& to) {
  apply(run, run.acquire({a, Access::read, a.copy_at(room)}), to);
}

void Conditioning::apply(Run& run, const DeviceMatrix& a, const DeviceMatrix& to) {
  rearrangement_.set_order(run.device.uploader, ordering_.rows, ordering_.cols);
  rearrangement_.copy(a, to, -exponent_);
}

double Conditioning::unscaled(double value) const {
  value = std::ldexp(value, exponent_);
  return is_double(precision_) ? value : static_cast<float>(value);
}

void VectorOutput::plan(StepPlan& plan, Index least_bytes) {
  plan.memory.add(buffer_, std::max(host_.bytes(), least_bytes));
  plain_copy_.plan(plan);
  restoration_.plan(plan, host_.rows, host_.rows);
}

DeviceMatrix VectorOutput::start_from(Run& run, const DeviceMatrix& core, Index count) {
  const DeviceMatrix vectors = gapless(buffer_, host_.precision, host_.rows, count);
  if (vectors.rows > core.rows) run.blas.set_identity(vectors);
  plain_copy_.copy(core, vectors.block({{0, core.rows}, {0, core.cols}}));
  return vectors;
}

DeviceMatrix VectorOutput::restore(Run& run, const DeviceMatrix& vectors, const Permutation& order,
                                   DeviceAddress spare) {
  if (!host_.transposed && order.empty()) return vectors;
  const DeviceMatrix from = host_.transposed ? vectors.adjoint() : vectors;
  const Permutation inverse = inverse_of(order);
  restoration_.set_order(run.device.uploader, host_.transposed ? Permutation{} : inverse,
                         host_.transposed ? inverse : Permutation{});
  const DeviceMatrix restored = gapless(spare, from.precision, from.rows, from.cols);
  restoration_.copy(from, restored);
  return restored;
}

void VectorOutput::download(Run& run, const DeviceMatrix& restored) const {
  run.download(Download::copying(restored, host_.as_stored().block({{0, restored.rows}, {0, restored.cols}})));
}

}  // namespace blastoff
