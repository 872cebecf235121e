// A module that brings its own BLAS, as Python's do.

#include <array>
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

extern "C" double cblas_ddot(BLAS_INT, const double*, BLAS_INT, const double*, BLAS_INT);

constexpr std::array<double, 4> kValues{1, 2, 3, 4};

// A tail call, whose return address is in the host. Its increment of -1 is right only at the plug-in's own width.
extern "C" double reversed_dot() { return cblas_ddot(4, kValues.data(), 1, kValues.data(), -1); }

// A second symbol that is called from within this module.
extern "C" double twice_reversed_dot() { return 2 * cblas_ddot(4, kValues.data(), 1, kValues.data(), -1); }

extern "C" const double dot_at_load = std::getenv("CALL_WHILE_LOADING") != nullptr ? dot(5) : 0;
