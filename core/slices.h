#pragma once

#include <algorithm>

#include "core/precision.h"

namespace blastoff {

// A streamed product with few tiles is cut along its depth, which counts reals, so that slices run side by side.
constexpr Index streamed_slices(Index compute_units, Index tiles, Index depth) {
  constexpr Index kLeastDepth = 512;  // Shorter ones would only wait for the link.
  return std::max<Index>(1, std::min(compute_units / tiles, depth / kLeastDepth));
}

}  // namespace blastoff
