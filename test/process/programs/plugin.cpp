// A module that brings its own BLAS, as Python's do.

#include <cstdlib>
#include <vector>

extern "C" void dgemm_(const char*, const char*, const BLAS_INT*, const BLAS_INT*, const BLAS_INT*, const double*,
                       const double*, const BLAS_INT*, const double*, const BLAS_INT*, const double*, double*,
                       const BLAS_INT*);

// The first element of the product of a row of `k` twos and a column of threes. The leading dimension of a single
// column is never multiplied, so it can be as large as the integer allows.
extern "C" double dot(int k) {
  const std::vector<double> row(k, 2);
  const std::vector<double> column(k, 3);
  const BLAS_INT depth = k;
  const BLAS_INT one = 1;
  const BLAS_INT huge = BLAS_INT{1} << (8 * sizeof(BLAS_INT) - 30) << 10;
  const double alpha = 1;
  const double beta = 0;
  double result = 0;
  dgemm_("N", "N", &one, &one, &depth, &alpha, row.data(), &one, column.data(), &huge, &beta, &result, &one);
  return result;
}

extern "C" const double dot_at_load = std::getenv("CALL_WHILE_LOADING") != nullptr ? dot(5) : 0;
