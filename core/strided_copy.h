#pragma once

#include <cstddef>

#include "core/precision.h"

namespace blastoff {

// y = x, as BLAS's ?copy does it. The increments are positive, and the vectors do not overlap.
struct StridedCopy {
  Precision precision{};
  Index n = 0;
  const std::byte* x = nullptr;
  Index incx = 1;
  std::byte* y = nullptr;
  Index incy = 1;

  // The elements from `begin` up to `end`.
  StridedCopy part(Index begin, Index end) const {
    const Index bytes = element_bytes(precision);
    return {precision, end - begin, x + begin * incx * bytes, incx, y + begin * incy * bytes, incy};
  }

  // The columns of one transposition differ only in where they start.
  bool has_shape_of(const StridedCopy& other) const {
    return precision == other.precision && n == other.n && incx == other.incx && incy == other.incy;
  }
};

}  // namespace blastoff
