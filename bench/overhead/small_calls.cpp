// Run under the preload. Times each tiny call by its exported name and straight into OpenBLAS, in one process.

#include <benchmark/benchmark.h>
#include <cblas.h>
#include <dlfcn.h>

#include <array>

extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
                       const int*, const double*, const int*, const double*, double*, const int*);
extern "C" void dcopy_(const int*, const double*, const int*, double*, const int*);

namespace {

template <class Function>
Function* in_openblas(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libopenblas.so.0", RTLD_LAZY), name));
}

struct alignas(64) Operands {
  std::array<double, 16> a{1, 2, 3, 4};
  std::array<double, 16> b{5, 6, 7, 8};
  std::array<double, 16> c{};
} operands;

void cblas_dgemm_4x4(benchmark::State& state, decltype(cblas_dgemm)* function) {
  auto& [a, b, c] = operands;
  for ([[maybe_unused]] auto iteration : state) {
    function(CblasColMajor, CblasNoTrans, CblasNoTrans, 4, 4, 4, 1, a.data(), 4, b.data(), 4, 0, c.data(), 4);
  }
}
BENCHMARK_CAPTURE(cblas_dgemm_4x4, direct, in_openblas<decltype(cblas_dgemm)>("cblas_dgemm"));
BENCHMARK_CAPTURE(cblas_dgemm_4x4, preloaded, cblas_dgemm);

void cblas_ddot_8(benchmark::State& state, decltype(cblas_ddot)* function) {
  for ([[maybe_unused]] auto iteration : state) function(8, operands.a.data(), 1, operands.b.data(), 1);
}
BENCHMARK_CAPTURE(cblas_ddot_8, direct, in_openblas<decltype(cblas_ddot)>("cblas_ddot"));
BENCHMARK_CAPTURE(cblas_ddot_8, preloaded, cblas_ddot);

void fortran_dgemm_4x4(benchmark::State& state, decltype(dgemm_)* function) {
  auto& [a, b, c] = operands;
  const int n = 4;
  const double one = 1;
  const double zero = 0;
  for ([[maybe_unused]] auto iteration : state) {
    function("N", "N", &n, &n, &n, &one, a.data(), &n, b.data(), &n, &zero, c.data(), &n);
  }
}
BENCHMARK_CAPTURE(fortran_dgemm_4x4, direct, in_openblas<decltype(dgemm_)>("dgemm_"));
BENCHMARK_CAPTURE(fortran_dgemm_4x4, preloaded, dgemm_);

void copy_repeatedly(benchmark::State& state, decltype(dcopy_)* function, int n, int incx) {
  alignas(64) static std::array<double, 1024> x;
  alignas(64) static std::array<double, 1024> y;
  const int one = 1;
  for ([[maybe_unused]] auto iteration : state) function(&n, x.data(), &incx, y.data(), &one);
}

void fortran_dcopy_8_strided(benchmark::State& state, decltype(dcopy_)* function) {
  copy_repeatedly(state, function, 8, 2);
}
BENCHMARK_CAPTURE(fortran_dcopy_8_strided, direct, in_openblas<decltype(dcopy_)>("dcopy_"));
BENCHMARK_CAPTURE(fortran_dcopy_8_strided, preloaded, dcopy_);

void fortran_dcopy_1024_contiguous(benchmark::State& state, decltype(dcopy_)* function) {
  copy_repeatedly(state, function, 1024, 1);
}
BENCHMARK_CAPTURE(fortran_dcopy_1024_contiguous, direct, in_openblas<decltype(dcopy_)>("dcopy_"));
BENCHMARK_CAPTURE(fortran_dcopy_1024_contiguous, preloaded, dcopy_);

}  // namespace
