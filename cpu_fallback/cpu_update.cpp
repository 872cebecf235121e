#include "cpu_fallback/cpu_update.h"

namespace blastoff {
namespace {

Transpose cblas_flag(const HostMatrix& matrix) {
  if (!matrix.transposed) return Transpose::none;
  return matrix.conjugated ? Transpose::conjugate_transpose : Transpose::transpose;
}

const char* fortran_flag(const HostMatrix& matrix) {
  if (!matrix.transposed) return "N";
  return matrix.conjugated ? "C" : "T";
}

template <class T>
auto cblas_scalar(const T& value) {
  if constexpr (is_complex_type<T>) {
    return &value;
  } else {
    return value;
  }
}

template <class... Arguments>
void invoke(void* function, Arguments... arguments) {
  reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

// Integers go out in 64 bits, which a 32-bit BLAS reads correctly: none exceeds one that the caller passed.
void run_on_cpu(const CpuFunction& gemm, const Update& update) {
  with_element_type(update.precision(), [&]<class T>(T) {
    const T alpha = scalar_as<T>(update.alpha);
    const T beta = scalar_as<T>(update.beta);
    const HostMatrix& a = update.a;
    const HostMatrix& b = update.b;
    const HostMatrix& c = update.c;
    if (gemm.convention == Convention::cblas) {
      invoke(gemm.address, Layout::column_major, cblas_flag(a), cblas_flag(b), c.rows, c.cols, a.cols,
             cblas_scalar(alpha), a.origin, a.ld, b.origin, b.ld, cblas_scalar(beta), c.origin, c.ld);
    } else {
      invoke(gemm.address, fortran_flag(a), fortran_flag(b), &c.rows, &c.cols, &a.cols, &alpha, a.origin, &a.ld,
             b.origin, &b.ld, &beta, c.origin, &c.ld, Index{1}, Index{1});
    }
  });
}

}  // namespace blastoff
