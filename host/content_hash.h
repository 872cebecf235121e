#pragma once

#include <optional>

#include "core/matrix.h"

namespace blastoff {

struct Hash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Hash&) const = default;
};

// The 128-bit XXH3 of a column-major block's elements, with a random seed for each process.
Hash hash_of_block(const HostMatrix& block);
// The same for memory that may have been unmapped. Empty if it cannot be read.
std::optional<Hash> hash_if_mapped(const HostMatrix& block);

// A few dozen elements of a footprint, some of them on its diagonal. It can show that the matrix has changed, but
// never that it has not. The same contents give the same sample in every run.
std::uint64_t sample_of(const HostMatrix& footprint);

}  // namespace blastoff
