#include "steps/device_blas.h"

namespace blastoff {

Resident::ScratchSizes Resident::scratch_sizes(const Packing& packing, Precision precision, Index rows, Index cols,
                                               Index depth, Index busy_tiles) {
  return {packing.bytes_of_a(precision, rows, depth), packing.bytes_of_b(precision, depth, cols),
          busy_tiles * packing.tile_bytes(precision)};
}

void Resident::wait_for_uploads(Uploader& uploader) {
  if (uploader.is_idle()) return;
  uploader.then([this](const cl::Event& uploaded) { wait_for(uploaded); });
  uploader.send_all();
}

void Resident::multiply(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c,
                        Accumulate accumulate) {
  if (c.rows == 0 || c.cols == 0) return;
  if (c.transposed) return multiply(b.transpose(), a.transpose(), c.transpose(), accumulate);
  const Packing& packing = gemm_.packing();
  const Index reals = reals_per_element(c.precision);
  const Index steps_that_fit = std::min(sizes_[0] / packing.bytes_of_a(c.precision, c.rows, 1),
                                        sizes_[1] / packing.bytes_of_b(c.precision, 1, c.cols));

  for (const Range depth : split(a.cols, even_part(a.cols, steps_that_fit * packing.step / reals))) {
    gemm_.pack_a(next(), a.col_block(depth).with_form(Form::general), scratch_[0]);
    gemm_.pack_b(next(), b.row_block(depth).with_form(Form::general), scratch_[1]);
    const GemmKernels::Product product{.packed_a = scratch_[0],
                                       .packed_b = scratch_[1],
                                       .depth = depth.size,
                                       .c = c,
                                       .accumulate = accumulate,
                                       .keeps_to_triangle = c.is_structured()};
    gemm_.multiply(next(), product, scratch_[2], sizes_[2]);
    if (accumulate == Accumulate::no) accumulate = Accumulate::add;
  }
}

// Blocked substitution. No block is inverted, because that loses accuracy on ill-conditioned triangles.
cl::Event Resident::solve(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x) {
  const auto columns_in = [&](Range rows) { return x.row_block(rows).stored_part().cols; };
  if (a.rows <= triangles_.solve_order()) {
    const Range cols = columns_in({0, a.rows});
    return triangles_.solve(next(), a, b.col_block(cols), x.col_block(cols));
  }
  Range first{0, round_up(divide_up(a.rows, 2), triangles_.solve_order())};
  Range second = Range::between(first.end(), a.rows);
  if (!a.lower) std::swap(first, second);
  solve(a.square(first), b.row_block(first), x.row_block(first));
  const DeviceMatrix reached = x.col_block(columns_in(first)).with_form(Form::general);
  multiply(a.block({second, first}), reached.row_block(first), reached.row_block(second), Accumulate::subtract);
  return solve(a.square(second), b.row_block(second), x.row_block(second));
}

void Resident::clear(const DeviceMatrix& matrix) {
  cl::Event cleared;
  stream_.queue.enqueueFillBuffer(cl::Buffer(matrix.origin.buffer, true), cl_int{0},
                                  static_cast<std::size_t>(matrix.origin.offset),
                                  static_cast<std::size_t>(matrix.bytes()), nullptr, &cleared);
  stream_.record(cleared);
}

}  // namespace blastoff
