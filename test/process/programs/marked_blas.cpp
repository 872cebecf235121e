// A BLAS whose answer shows that it was the one reached.

extern "C" double cblas_ddot(int, const double*, int, const double*, int) { return -42; }

// The shim learns from this that the integers have 32 bits.
extern "C" int isamax_(const int*, const float*, const int*) { return 2; }

extern "C" float cblas_ssum(int, const float*, int) { return -42; }

extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
                       const int*, const double*, const int*, const double*, double* c, const int*) {
  *c = -42;
}
