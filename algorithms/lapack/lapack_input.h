#pragma once

#include "core/factorization.h"
#include "device/copy_pool.h"

namespace blastoff {

// The largest size of a real or imaginary part in a matrix that is not empty. Infinite if there is a NaN.
double largest_part(const HostMatrix& matrix, CopyPool& pool);

// Why the values in a task's input are better left to the CPU's LAPACK. Null if they are not.
const char* objection_to_input(const Factorization& task, CopyPool& pool);

}  // namespace blastoff
