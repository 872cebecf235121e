#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "core/precision.h"

namespace blastoff {

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

struct Range {
  Index begin = 0;
  Index size = 0;

  constexpr Index end() const { return begin + size; }
};

// Consecutive ranges of `step` that cover [0, extent); the last may be shorter.
inline std::vector<Range> split(Index extent, Index step) {
  std::vector<Range> ranges;
  for (Index begin = 0; begin < extent; begin += step) ranges.push_back({begin, std::min(step, extent - begin)});
  return ranges;
}

struct Block {
  Range rows;
  Range cols;

  constexpr bool empty() const { return rows.size == 0 || cols.size == 0; }
  // This block, given relative to `outer`, in the coordinates that `outer` is given in.
  constexpr Block inside(const Block& outer) const {
    return {{outer.rows.begin + rows.begin, rows.size}, {outer.cols.begin + cols.begin, cols.size}};
  }
};

// A view of column-major storage. Row-major layouts and BLAS's transpose flags are transforms of the view; `rows`
// and `cols` are those of the matrix that the view presents. Adding to an `Address` advances it by bytes.
template <class Address>
struct Matrix {
  Address origin{};
  Precision precision{};
  Index rows = 0;
  Index cols = 0;
  Index ld = 0;
  bool transposed = false;
  bool conjugated = false;

  Index row_stride() const { return transposed ? ld : 1; }
  Index col_stride() const { return transposed ? 1 : ld; }
  Index bytes() const { return rows * cols * element_bytes(precision); }
  Address at(Index row, Index col) const {
    return origin + (row * row_stride() + col * col_stride()) * element_bytes(precision);
  }

  Matrix transpose() const {
    Matrix result = *this;
    std::swap(result.rows, result.cols);
    result.transposed = !transposed;
    return result;
  }
  Matrix conjugate() const {
    Matrix result = *this;
    result.conjugated = !conjugated;
    return result;
  }
  // The view whose columns are contiguous.
  Matrix as_stored() const { return transposed ? transpose() : *this; }

  Matrix block(const Block& part) const {
    Matrix result = *this;
    result.origin = at(part.rows.begin, part.cols.begin);
    result.rows = part.rows.size;
    result.cols = part.cols.size;
    return result;
  }
  Matrix row_block(Range part) const { return block({part, {0, cols}}); }
  Matrix col_block(Range part) const { return block({{0, rows}, part}); }

  // The same view of a gapless copy at another address.
  template <class Other>
  Matrix<Other> copy_at(Other address) const {
    return {address, precision, rows, cols, transposed ? cols : rows, transposed, conjugated};
  }
};

using HostMatrix = Matrix<std::byte*>;

// Covers a column-major matrix, in storage order, with blocks of at most `max_bytes` that are as contiguous as can
// be.
template <class Address>
std::vector<Block> split_by_bytes(const Matrix<Address>& matrix, Index max_bytes) {
  const Index max_elements = max_bytes / element_bytes(matrix.precision);
  const Index height = std::min(matrix.rows, max_elements);
  std::vector<Block> blocks;
  for (const Range cols : split(matrix.cols, max_elements / height)) {
    for (const Range rows : split(matrix.rows, height)) blocks.push_back({rows, cols});
  }
  return blocks;
}

}  // namespace blastoff
