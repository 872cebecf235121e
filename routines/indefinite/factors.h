// What the routines for symmetric and Hermitian indefinite matrices have in common.
#pragma once

#include "routines/lapack/linear.h"
#include "steps/ldl.h"

namespace blastoff::indefinite {

// A is symmetric for the routines whose names have `sy`, and Hermitian for those with `he`.
Form form_of(const Arguments& args);

// Throws Declined unless every element that LAPACK reads is finite.
DeviceMatrix acquire_finite_triangle(Run& run, const Operand& a);

// Reads ipiv. Throws Declined if sytrf cannot have made it.
std::vector<PivotLink> links_of(const HostMatrix& factors, Integers pivots);
// Whether a block of order 1 in D is zero. LAPACK looks for no other sign.
bool is_singular(const HostMatrix& factors, Integers pivots);
// Whether D is finite. It throws as `links_of` does.
bool has_finite_blocks(const HostMatrix& factors, Integers pivots);

void fill_trial_factors(const HostMatrix& factors, Integers pivots);

}  // namespace blastoff::indefinite
