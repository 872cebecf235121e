// A helper library for real LAPACK and BLAS. It has their integers, BLAS_INT.

#include <stdio.h>

void dgetrf_(const BLAS_INT* m, const BLAS_INT* n, double* a, const BLAS_INT* lda, BLAS_INT* ipiv, BLAS_INT* info);

// A library with narrower integers would leave the upper half of `info`, and put both pivots in the first.
void factor(void) {
  const BLAS_INT two = 2;
  double a[] = {1, 2, 3, 4};
  BLAS_INT ipiv[] = {0, 0};
  BLAS_INT info = -1;
  dgetrf_(&two, &two, a, &two, ipiv, &info);
  printf("%ld %ld %ld\n", (long)ipiv[0], (long)ipiv[1], (long)info);
}
