#pragma once

#include <cstddef>

#include "core/precision.h"

namespace blastoff {

// An array of the caller's integers.
struct Integers {
  std::byte* address = nullptr;
  bool wide = false;

  Index operator[](Index i) const {
    return wide ? reinterpret_cast<const Index*>(address)[i] : reinterpret_cast<const std::int32_t*>(address)[i];
  }
  void set(Index i, Index value) const {
    if (wide) reinterpret_cast<Index*>(address)[i] = value;
    if (!wide) reinterpret_cast<std::int32_t*>(address)[i] = static_cast<std::int32_t>(value);
  }
  Integers from(Index first) const { return {address + first * (wide ? 8 : 4), wide}; }
};

}  // namespace blastoff
