// A BLAS whose answer shows that it was the one reached.

extern "C" double cblas_ddot(int, const double*, int, const double*, int) { return -42; }

extern "C" float cblas_ssum(int, const float*, int) { return -42; }

extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
                       const int*, const double*, const int*, const double*, double* c, const int*) {
  *c = -42;
}
