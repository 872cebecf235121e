#pragma once

#include "core/declined.h"
#include "core/integers.h"
#include "core/matrix.h"

namespace blastoff::lu {

// Like laswp: exchanges each of those rows with its pivot's. Pivots count from 1.
inline void swap_rows(const HostMatrix& matrix, Integers pivots, Range rows, bool backwards) {
  const Index bytes = element_bytes(matrix.precision);
  // Whatever is contiguous moves together.
  const Index run = matrix.transposed ? matrix.cols : 1;
  for (Index col = 0; col < matrix.cols; col += run) {
    for (Index step = 0; step < rows.size; ++step) {
      const Index row = backwards ? rows.end() - 1 - step : rows.begin + step;
      std::byte* own = matrix.at(row, col);
      if (pivots[row] - 1 != row) std::swap_ranges(own, own + run * bytes, matrix.at(pivots[row] - 1, col));
    }
  }
}

inline void require_pivots_in_range(Integers pivots, Index order) {
  for (Index i = 0; i < order; ++i) {
    if (pivots[i] < 1 || pivots[i] > order) throw Declined("a pivot is out of range");
  }
}

// For a trial.
inline void fill_pivots(Integers pivots, Index order) {
  for (Index i = 0; i < order; ++i) pivots.set(i, order);
}

}  // namespace blastoff::lu
