// A BLAS whose ?copy counts its calls, and is so slow that the copy team wins on any machine. OpenBLAS does the
// work and gives the thread count. BLAS_INT is the integer type of both.

#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdlib>

namespace {

std::atomic<long> calls{0};

using Copy = void(const BLAS_INT*, const void*, const BLAS_INT*, void*, const BLAS_INT*);

Copy* in_openblas(const char* name) {
  void* library = dlopen(sizeof(BLAS_INT) == 8 ? "libopenblas64.so.0" : "libopenblas.so.0", RTLD_LAZY);
  return reinterpret_cast<Copy*>(dlsym(library, name));
}

void count_and_dawdle(BLAS_INT n) {
  ++calls;
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(n > 100 ? 200 : 0);
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace

extern "C" long forwarded_copies() { return calls; }

#define DEFINE_COPY(name, p)                                                                                    \
  extern "C" void name(const BLAS_INT* n, const void* x, const BLAS_INT* incx, void* y, const BLAS_INT* incy) { \
    static Copy* const real = in_openblas(#p "copy_");                                                          \
    count_and_dawdle(*n);                                                                                       \
    real(n, x, incx, y, incy);                                                                                  \
  }
// blastoff knows a library by its GEMM, which it must not call for a copy.
#define DEFINE_SPELLING(prefix, p, suffix) \
  DEFINE_COPY(prefix##p##copy_##suffix, p) \
  extern "C" void prefix##p##gemm_##suffix() { std::abort(); }
#define DEFINE_PRECISIONS(prefix, suffix) \
  DEFINE_SPELLING(prefix, s, suffix)      \
  DEFINE_SPELLING(prefix, d, suffix) DEFINE_SPELLING(prefix, c, suffix) DEFINE_SPELLING(prefix, z, suffix)

DEFINE_PRECISIONS(, )
DEFINE_PRECISIONS(scipy_, )
DEFINE_PRECISIONS(, 64_)
DEFINE_PRECISIONS(scipy_, 64_)
