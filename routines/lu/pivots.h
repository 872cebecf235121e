#pragma once

#include "routines/lapack/driver.h"
#include "steps/lu.h"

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

// Follows `getrf`, and stops the downloads if that gave up.
inline void download_pivots(Run& run, LuSteps& steps, Integers pivots) {
  const auto require_zero = [&steps](const Block&, const HostMatrix& staged) {
    if (*as_words(staged) == 0) return;
    steps.keep_groups_apart();
    throw Declined("the device did not run a panel's work-groups together");
  };
  const auto write = [pivots](const Block& block, const HostMatrix& staged) {
    for (Index i = 0; i < block.rows.size; ++i) pivots.set(block.rows.begin + i, as_words(staged)[i] + 1);
  };
  const auto ignore = [](const Block&, const HostMatrix&) {};
  run.download({steps.gave_up(), Download::chunks_of(steps.gave_up()), ignore, {}, require_zero});
  run.download({steps.pivots(), Download::chunks_of(steps.pivots()), write});
}

// For a trial.
inline void fill_pivots(Integers pivots, Index order) {
  for (Index i = 0; i < order; ++i) pivots.set(i, order);
}

}  // namespace blastoff::lu
