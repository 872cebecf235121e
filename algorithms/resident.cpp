#include "algorithms/resident.h"

namespace blastoff {

std::array<Index, 2> Resident::scratch_sizes(const Packing& packing, const HostMatrix& c, Index depth) {
  return {packing.bytes_of_a(c.precision, c.as_stored().rows, depth),
          packing.bytes_of_b(c.precision, depth, c.as_stored().cols)};
}

cl::Event Resident::subtract_product(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c) {
  if (c.transposed) return subtract_product(b.transpose(), a.transpose(), c.transpose());
  gemm_.pack_a(next(), a, scratch_a_);
  gemm_.pack_b(next(), b, scratch_b_);
  return gemm_.multiply(next(), {scratch_a_, scratch_b_, a.cols, c, Accumulate::subtract});
}

// Blocked substitution. No block is inverted, because that loses accuracy on ill-conditioned triangles.
cl::Event Resident::solve(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x) {
  if (a.rows <= kDiagonalBlock) return triangles_.solve(next(), a, b, x);
  Range first{0, round_up(divide_up(a.rows, 2), kDiagonalBlock)};
  Range second = Range::between(first.end(), a.rows);
  if (!a.lower) std::swap(first, second);
  solve(a.block({first, first}), b.row_block(first), x.row_block(first));
  subtract_product(a.block({second, first}).as_general(), x.row_block(first), x.row_block(second));
  return solve(a.block({second, second}), b.row_block(second), x.row_block(second));
}

void Resident::clear(const DeviceMatrix& matrix) {
  cl::Event cleared;
  stream_.queue.enqueueFillBuffer(cl::Buffer(matrix.origin.buffer, true), cl_int{0},
                                  static_cast<std::size_t>(matrix.origin.offset),
                                  static_cast<std::size_t>(matrix.bytes()), nullptr, &cleared);
  stream_.record(cleared);
}

}  // namespace blastoff
