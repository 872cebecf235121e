#pragma once

#include <algorithm>
#include <vector>

#include "core/precision.h"

namespace blastoff {

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

// The size of the fewest equal parts of `extent` that are about `at_most`, as a multiple of `unit`.
constexpr Index even_part(Index extent, Index at_most, Index unit = 1) {
  return std::min(extent, round_up(divide_up(extent, divide_up(extent, at_most)), unit));
}

struct Range {
  Index begin = 0;
  Index size = 0;

  constexpr Index end() const { return begin + size; }
  static constexpr Range between(Index first, Index end) { return {first, std::max<Index>(0, end - first)}; }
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
  constexpr Block transpose() const { return {cols, rows}; }
  // This block, given relative to `outer`, in the coordinates that `outer` is given in.
  constexpr Block inside(const Block& outer) const {
    return {{outer.rows.begin + rows.begin, rows.size}, {outer.cols.begin + cols.begin, cols.size}};
  }
};

}  // namespace blastoff
