#include "steps/device_blas.h"

namespace blastoff {

void DeviceBlas::plan(MemoryPlan& memory, const Packing& packing, Precision precision, Index rows, Index cols,
                      Index depth, Index busy_tiles) {
  packed_a_.bytes = packing.bytes_of_a(precision, rows, depth);
  packed_b_.bytes = packing.bytes_of_b(precision, depth, cols);
  slice_sums_.bytes = busy_tiles * packing.tile_bytes(precision);
  for (Scratch* scratch : {&packed_a_, &packed_b_, &slice_sums_}) memory.add(scratch->address, scratch->bytes);
}

void DeviceBlas::start(GemmKernels& gemm, TriangleKernel& triangles, const Stream& stream) {
  gemm_ = &gemm;
  triangles_ = &triangles;
  stream_.emplace(stream);
}

void DeviceBlas::wait_for_uploads(Uploader& uploader) {
  if (uploader.is_idle()) return;
  uploader.then([this](const cl::Event& uploaded) { wait_for(uploaded); });
  uploader.send_all();
}

void DeviceBlas::multiply(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c,
                          Accumulate accumulate) {
  if (c.rows == 0 || c.cols == 0) return;
  if (c.transposed) return multiply(b.transpose(), a.transpose(), c.transpose(), accumulate);
  const Packing& packing = gemm_->packing();
  const Index reals = reals_per_element(c.precision);
  const Index steps_that_fit = std::min(packed_a_.bytes / packing.bytes_of_a(c.precision, c.rows, 1),
                                        packed_b_.bytes / packing.bytes_of_b(c.precision, 1, c.cols));

  for (const Range depth : split(a.cols, even_part(a.cols, steps_that_fit * packing.step / reals))) {
    gemm_->pack_a(next(), a.col_block(depth).with_form(Form::general), packed_a_.address);
    gemm_->pack_b(next(), b.row_block(depth).with_form(Form::general), packed_b_.address);
    const GemmKernels::Product product{.packed_a = packed_a_.address,
                                       .packed_b = packed_b_.address,
                                       .depth = depth.size,
                                       .c = c,
                                       .accumulate = accumulate,
                                       .keeps_to_triangle = c.is_structured()};
    gemm_->multiply(next(), product, slice_sums_.address, slice_sums_.bytes);
    if (accumulate == Accumulate::no) accumulate = Accumulate::add;
  }
}

// Blocked substitution. No block is inverted, because that loses accuracy on ill-conditioned triangles.
cl::Event DeviceBlas::solve(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x) {
  const auto columns_in = [&](Range rows) { return x.row_block(rows).stored_part().cols; };
  if (a.rows <= triangles_->solve_order()) {
    const Range cols = columns_in({0, a.rows});
    return triangles_->solve(next(), a, b.col_block(cols), x.col_block(cols));
  }
  Range first{0, round_up(divide_up(a.rows, 2), triangles_->solve_order())};
  Range second = Range::between(first.end(), a.rows);
  if (!a.lower) std::swap(first, second);
  // X1 = inverse(A11) (B1 + X1), then X2 -= A21 X1, then X2 = inverse(A22) (B2 + X2)
  solve(a.square(first), b.row_block(first), x.row_block(first));
  const DeviceMatrix reached = x.col_block(columns_in(first)).with_form(Form::general);
  multiply(a.block({second, first}), reached.row_block(first), reached.row_block(second), Accumulate::subtract);
  return solve(a.square(second), b.row_block(second), x.row_block(second));
}

void DeviceBlas::clear(const DeviceMatrix& matrix) {
  if (matrix.bytes() == 0) return;
  // Only memory without gaps can be filled. Far from its diagonal, the identity is zero.
  if (DeviceMatrix stored = matrix.as_stored(); stored.ld != stored.rows) {
    stored.diagonal = stored.cols;
    return set_identity(stored);
  }
  cl::Event cleared;
  stream_->queue.enqueueFillBuffer(cl::Buffer(matrix.origin.buffer, true), cl_int{0},
                                   static_cast<std::size_t>(matrix.origin.offset),
                                   static_cast<std::size_t>(matrix.bytes()), nullptr, &cleared);
  stream_->record(cleared);
}

}  // namespace blastoff
