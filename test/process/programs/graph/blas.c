// A BLAS whose answers are its NUMBER. Its integers are BLAS_INT.

#ifndef ISAMAX
#define ISAMAX *n < 1 ? 0 : 2
#endif

#ifndef WITHOUT_ISAMAX
BLAS_INT isamax_(const BLAS_INT* n) { return ISAMAX; }
#endif

#ifdef WITH_DCOPY
void dcopy_(const BLAS_INT* n, const double* x, const void* incx, double* y) {
  for (BLAS_INT i = 0; i < *n; ++i) y[i] = x[i];
}
#endif

#ifdef WITH_ILAVER
void ilaver_(BLAS_INT* major, BLAS_INT* minor, BLAS_INT* patch) { *major = *minor = *patch = 3; }
#endif

double cblas_ddot(void) { return NUMBER; }

void dger_(const void* m, const void* n, const void* alpha, const void* x, const void* incx, const void* y,
           const void* incy, double* a, const void* lda) {
  *a = NUMBER;
}

// The tens show this library, and the units show the library that gets its inner call.
double cblas_dasum(void) {
  const long one = 1;
  double inner = 0;
  dger_(&one, &one, &inner, &inner, &one, &inner, &one, &inner, &one);
  return 10 * NUMBER + inner;
}
