/* Links with an installed blastoff and no other BLAS. */
#include <blastoff.h>
#include <stdio.h>

int main(void) {
  const double a[] = {1, 2, 3, 4};
  const double b[] = {5, 6, 7, 8};
  double c[4];
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, b, 2, 0, c, 2);
  printf("%g %g %g %g, sum %g\n", c[0], c[1], c[2], c[3], cblas_dsum(4, c, 1));
  return 0;
}
