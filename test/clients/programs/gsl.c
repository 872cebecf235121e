#include <assert.h>
#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_version.h>

enum { n = 60 };

static void check(const gsl_matrix* left, const gsl_matrix* right, const gsl_matrix* expected) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      double element = 0;
      for (int k = 0; k < n; ++k) element += gsl_matrix_get(left, i, k) * gsl_matrix_get(right, k, j);
      assert(fabs(element - gsl_matrix_get(expected, i, j)) < 1e-9);
    }
  }
}

int main(void) {
  gsl_matrix *a = gsl_matrix_alloc(n, n), *b = gsl_matrix_alloc(n, n), *spd = gsl_matrix_alloc(n, n);
  for (int i = 0; i < n * n; ++i) a->data[i] = drand48() + (i % (n + 1) == 0 ? n : 0);
  gsl_matrix_transpose_memcpy(b, a);
  gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, a, b, 0, spd);
  check(a, b, spd);

  gsl_matrix_memcpy(b, spd);
  gsl_linalg_cholesky_decomp1(b);
  gsl_matrix_set_zero(a);
  gsl_matrix_tricpy(CblasLower, CblasNonUnit, a, b);
  gsl_matrix_transpose_memcpy(b, a);
  check(a, b, spd);
  printf("ok GSL %s\n", gsl_version);
}
