// A module for any real BLAS. test_libraries.py compiles it for each, with that library's BLAS_INT.

void cblas_dgemm(int, int, int, BLAS_INT, BLAS_INT, BLAS_INT, double, const double*, BLAS_INT, const double*,
                 BLAS_INT, double, double*, BLAS_INT);
void dgemm_(const char*, const char*, const BLAS_INT*, const BLAS_INT*, const BLAS_INT*, const double*,
            const double*, const BLAS_INT*, const double*, const BLAS_INT*, const double*, double*,
            const BLAS_INT*);
void dgemv_(const char*, const BLAS_INT*, const BLAS_INT*, const double*, const double*, const BLAS_INT*,
            const double*, const BLAS_INT*, const double*, double*, const BLAS_INT*);

static const double one = 1;
static const double zero = 0;

// C = A B, by columns.
void product_by_cblas(int n, const double* a, const double* b, double* c) {
  enum { row_major = 101, no_transpose = 111 };
  cblas_dgemm(row_major, no_transpose, no_transpose, n, n, n, one, b, n, a, n, zero, c, n);
}

// A library with wider integers would take the second element as the size's upper half.
void product_by_fortran(int n, const double* a, const double* b, double* c) {
  const BLAS_INT size[] = {n, -1};
  dgemm_("N", "N", size, size, size, &one, a, size, b, size, &zero, c, size);
}

// A library with narrower integers would take this leading dimension as 0, and reject it.
double first_of_scaled_column(const double* column, double factor) {
  const BLAS_INT unit = 1;
  const BLAS_INT huge = (BLAS_INT)1 << (8 * sizeof(BLAS_INT) - 20);
  double result = 0;
  dgemv_("N", &unit, &unit, &one, column, &huge, &factor, &unit, &zero, &result, &unit);
  return result;
}
