// A BLAS as a static link leaves it: with a CBLAS routine, but only Fortran's GEMM.

#include <stdlib.h>

int isamax_(const int* n, const float* x, const int* incx) {
  int best = 0;
  for (int i = 1; i < *n; ++i) best = x[(long)i * *incx] > x[(long)best * *incx] ? i : best;
  return *n > 0 && *incx > 0 ? best + 1 : 0;
}

void dgemm_(void) { abort(); }

void cblas_dgemm_batch_strided(void) { exit(42); }
