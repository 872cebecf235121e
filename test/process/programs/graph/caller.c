// A plug-in or helper library. Its functions have its NAME in front, and return the answer of a BLAS from blas.c.

#include <stdio.h>

#define JOIN(name, function) name##_##function
#define NAMED(name, function) JOIN(name, function)

double cblas_ddot(long n, const double* x, long incx, const double* y, long incy);
double cblas_dasum(long n, const double* x, long incx);

static const double x = 0;
static int asks_when_unloaded = 0;

// Adding 1 and taking it away keeps a call from being a tail call.
double NAMED(NAME, dot)(long n) { return (cblas_ddot(n, &x, 1, &x, 1) + 1) - 1; }

double NAMED(NAME, nested)(long n) { return (cblas_dasum(1, &x, 1) + 1) - 1; }

double NAMED(NAME, tail)(long n) { return cblas_ddot(n, &x, 1, &x, 1); }

double NAMED(NAME, later)(long n) { return asks_when_unloaded = 1; }

__attribute__((destructor)) static void when_unloaded(void) {
  if (asks_when_unloaded) printf("%g\n", NAMED(NAME, dot)(1));
}
