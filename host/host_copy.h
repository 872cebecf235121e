// The inner loops that move a column-major block between the user's memory and pinned memory, or a vector within
// the user's memory.
#pragma once

#include "core/matrix.h"
#include "core/strided_copy.h"

namespace blastoff {

// matrix = factor * matrix
void scale(Scalar factor, const HostMatrix& matrix);

// Stores `elements` in a real column, rounded to its precision.
void store_reals(const double* elements, const HostMatrix& column);

// staged = factor * user
void gather(Scalar factor, const HostMatrix& user, const HostMatrix& staged);

// Call this after reading a block that a device will overwrite. The device writes at half the link's speed while
// the lines are in a core's private cache.
void leave_to_device(const HostMatrix& staged);

// user = alpha * staged + beta * user, without reading `user` if beta is zero. Writes only the stored part of
// `user`, and leaves a Hermitian diagonal real.
//
// Scaling here is free beside the memory traffic, and it means that the old C never has to cross the link.
void merge(Scalar alpha, const HostMatrix& staged, Scalar beta, const HostMatrix& user);

// Moves the bits as they are, and raises no floating-point exception.
void copy_strided(const StridedCopy& copy);

}  // namespace blastoff
