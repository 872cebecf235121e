// A BLAS whose dgemm keeps its thread busy for SLOW_SECONDS, whatever the processor, and has OpenBLAS do the work.

#include <cblas.h>
#include <dlfcn.h>

#include <cstdlib>
#include <ctime>

namespace {

double thread_seconds() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void cblas_dgemm(CBLAS_ORDER order, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k,
                 double alpha, const double* a, int lda, const double* b, int ldb, double beta, double* c,
                 int ldc) {
  static const auto real =
      reinterpret_cast<decltype(&cblas_dgemm)>(dlsym(dlopen("libopenblas.so.0", RTLD_LAZY), __func__));
  const char* seconds = std::getenv("SLOW_SECONDS");
  const double end = thread_seconds() + (seconds != nullptr ? std::atof(seconds) : 0);
  real(order, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  while (thread_seconds() < end) {
  }
}
