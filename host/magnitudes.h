// How large the elements of a matrix in host memory are. An element's size is max(|re|, |im|), and NaN counts as
// infinite. Only the stored part of a structured matrix is read.
#pragma once

#include "host/copy_pool.h"

namespace blastoff {

double largest_size(const HostMatrix& matrix);
// Several times as fast as finding the largest size. The matrix must not be Hermitian.
bool is_finite(const HostMatrix& matrix);

// The size of the largest element in each row and each column.
struct LineSizes {
  std::vector<double> rows;
  std::vector<double> cols;
  double largest = 0;
};
// The matrix must be general or Hermitian, and not empty.
LineSizes line_sizes(const HostMatrix& matrix, CopyPool& pool);

// The ratio of the largest size to the least nonzero size.
double range_of(const std::vector<double>& sizes);

}  // namespace blastoff
