#pragma once

#include "core/matrix.h"

namespace blastoff::least_squares {

struct LeadingRank {
  Index rank = 0;
  double least_value = 0;  // Relative to the largest, in the last block that was tried.
};

// The order of the largest leading block of an upper trapezoid whose singular values seem to be within a factor of
// 1 / cut_off. The estimates are those of LAPACK's laic1: Bischof's incremental condition estimation.
LeadingRank leading_rank(const HostMatrix& r, double cut_off);

}  // namespace blastoff::least_squares
