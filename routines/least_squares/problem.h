// What the drivers for least squares have in common. B has room for the given rows and for the solution's.
#pragma once

#include "routines/lapack/linear.h"

namespace blastoff::least_squares {

HostMatrix read_sides(Arguments& args);

// Adds solving for B to the workload of factoring A. Without right-hand sides, LAPACK may leave A alone.
Workload with_sides(Workload factoring, const HostMatrix& matrix, const HostMatrix& sides);

// Throws Declined if LAPACK would scale A or B, or if either is not finite.
void require_ordinary_sizes(double largest_in_a, const HostMatrix& given_sides, CopyPool& pool);

// Rounding errors of this size, beside the largest singular value, can stand where a singular value is zero.
double noise_level(const HostMatrix& matrix);
// If the cut-off is within the noise and a value is too, rounding decides the rank. The caller's LAPACK may be the
// luckier, so this throws Declined, except in mode gpu. Both numbers are relative to the largest value.
void require_clear_rank(const HostMatrix& matrix, double cut_off, double least_value, Route mode);

}  // namespace blastoff::least_squares
