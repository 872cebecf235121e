#pragma once

#include "core/factorization.h"
#include "core/spectrum.h"
#include "device/copy_pool.h"
#include "policy/rules.h"

namespace blastoff {

// A column's size is that of its largest real or imaginary part, and is infinite if it has a NaN.
struct ColumnSizes {
  double largest = 0;
  double least = std::numeric_limits<double>::infinity();  // That is not zero.
};
// Of the stored columns of a matrix that is not empty.
ColumnSizes column_sizes(const HostMatrix& matrix, CopyPool& pool);

// Why the values in a task's input are better left to the CPU's LAPACK. Null if they are not.
const char* objection_to_input(const Factorization& task, CopyPool& pool);
const char* objection_to_input(const Spectrum& task, const ColumnSizes& sizes, Route mode);

}  // namespace blastoff
