// The order in which a reduction takes the rows and columns of a matrix.
//
// A reflector moves what it gathers into its first row. If that row is small and another is large, the small one's
// digits are lost in the large one's rounding errors. So a dense matrix is taken largest first. Any other is taken
// in LAPACK's order, because its zeros may keep large and small apart, and reordering would fill them in.
#pragma once

#include "host/magnitudes.h"
#include "steps/rearrangement.h"

namespace blastoff {

inline constexpr const char* kTooBadlyScaled = "the rows or columns differ too much in size";

// A Hermitian matrix has the same for both.
struct Ordering {
  Permutation rows;
  Permutation cols;
  // How many times larger than an element the rounding errors that reach it may be, beside its own.
  double disorder = 1;
};
// A is Hermitian, or general and not wide. Its `sizes` are finite.
Ordering ordering_for(const HostMatrix& a, const LineSizes& sizes);

}  // namespace blastoff
