/* A C program that uses the installed header, with no BLAS but libblastoff. */

#include <blastoff.h>
#include <string.h>

int main(void) {
  const double image[] = {1, 2, 3, 4, 5, 6};
  const double expected[] = {1, 2, 2, 3, 4, 5, 5, 6};
  double columns[8] = {0};
  double products[2] = {0};
  cblas_dim2col(1, 2, 3, 2, 2, 0, 0, 1, 1, 1, 1, image, columns);
  cblas_dgemm_batch_strided(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 1, 3, 1, image, 3, 3, image, 1, 0, 0, products,
                            1, 1, 2);
  const int right = memcmp(columns, expected, sizeof columns) == 0 && products[0] == 14 && products[1] == 32 &&
                    cblas_dzsum(3, image, 1) == 21 && cblas_dcabs1(image) == 3 && cblas_idmax(6, image, 1) == 5;
  return right ? 0 : 1;
}
