#pragma once

#include <vector>

#include "core/precision.h"

namespace blastoff {

// A real matrix that is symmetric and tridiagonal, or upper bidiagonal. Both arrays are as long as the matrix's
// order, and the last element of `off` is zero.
struct TwoDiagonals {
  std::vector<double> main;
  std::vector<double> off;
  bool is_bidiagonal = false;

  // Element (i - 1, i).
  double before(Index i) const { return i > 0 ? off.data()[i - 1] : 0; }
};

}  // namespace blastoff
