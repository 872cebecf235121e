#pragma once

#include <algorithm>

#include "core/precision.h"

namespace blastoff {

// Slices also keep sums short, whose rounding errors grow with their length. So a device with few compute units
// cuts products as a large device would.
constexpr Index tiles_to_fill(Index compute_units) { return std::max<Index>(compute_units, 128); }

// A streamed product with few tiles is cut along its depth, which counts reals, so that slices run side by side.
constexpr Index streamed_slices(Index compute_units, Index tiles, Index depth) {
  constexpr Index kLeastDepth = 512;  // Shorter ones would only wait for the link.
  return std::max<Index>(1, std::min(compute_units / tiles, depth / kLeastDepth));
}

}  // namespace blastoff
