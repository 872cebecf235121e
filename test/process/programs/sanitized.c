/* For building with AddressSanitizer. It makes a product, and with an argument then reads past the result. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef OWN_OPTIONS
const char* __asan_default_options(void) { return "check_initialization_order=1"; }
#endif

enum { N = 40 };

int main(int argc, char** argv) {
  (void)argv;
  double* ones = malloc(N * N * sizeof(double));
  double* product = malloc(N * N * sizeof(double));
  for (int i = 0; i < N * N; ++i) ones[i] = 1;
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, ones, N, ones, N, 0, product, N);
  printf("%g\n", product[argc > 1 ? N * N : 0]);
  free(ones);
  free(product);
  return 0;
}
