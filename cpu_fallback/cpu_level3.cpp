#include "cpu_fallback/cpu_level3.h"

#include <cstring>

#include "core/decompose.h"
#include "host/host_copy.h"

namespace blastoff {
namespace {

// A block of an output triangle up to this size is computed whole, on the stack.
constexpr Index kSmallBlock = 32;

int cblas_flag(const HostMatrix& matrix) {
  if (!matrix.transposed) return kNoTranspose;
  return matrix.conjugated ? kConjugateTranspose : kTranspose;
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

// Integers go out in 64 bits, which a 32-bit BLAS reads correctly: none exceeds one that the caller passed.
void run_general(const CpuFunction& gemm, const Update& update) {
  with_element_type(update.precision(), [&]<class T>(T) {
    const T alpha = scalar_as<T>(update.alpha);
    const T beta = scalar_as<T>(update.beta);
    const HostMatrix& a = update.a;
    const HostMatrix& b = update.b;
    const HostMatrix& c = update.c;
    const Index depth = update.has_product() ? update.depth() : 0;  // Some libraries read A even if alpha is zero.
    if (gemm.convention == Convention::cblas) {
      invoke(gemm.address, kColumnMajor, cblas_flag(a), cblas_flag(b), c.rows, c.cols, depth, cblas_scalar(alpha),
             a.origin, a.ld, b.origin, b.ld, cblas_scalar(beta), c.origin, c.ld);
    } else {
      invoke(gemm.address, fortran_flag(a), fortran_flag(b), &c.rows, &c.cols, &depth, &alpha, a.origin, &a.ld,
             b.origin, &b.ld, &beta, c.origin, &c.ld, Index{1}, Index{1});
    }
  });
}

void run_small_triangle(const CpuFunction& gemm, const Update& update) {
  alignas(Scalar) std::array<std::byte, kSmallBlock * kSmallBlock * sizeof(Scalar)> memory;
  HostMatrix product = update.c.copy_at(memory.data());
  product.form = Form::general;
  std::memset(memory.data(), 0, static_cast<std::size_t>(product.bytes()));
  if (update.has_product()) run_on_cpu(gemm, Update{update, 1, product, update.second});
  merge(1, product, update.beta, update.c);
}

// Replaces each element x of a row or column by apply(alpha * x, the one element of `square`).
template <class Apply>
void run_order_one(Scalar alpha, const HostMatrix& square, const HostMatrix& line, Apply apply) {
  with_element_type(line.precision, [&]<class T>(T) {
    const bool unit = square.form == Form::unit_triangular;
    const Scalar stored = unit ? 1 : load_scalar(square.precision, square.origin);
    const T element = scalar_as<T>(square.conjugated ? std::conj(stored) : stored);
    scale(alpha, line.as_stored());
    for (Index i = 0; i < line.rows * line.cols && !unit; ++i) {
      T& x = *reinterpret_cast<T*>(line.at(i % line.rows, i / line.rows));
      x = apply(x, element);
    }
  });
}

void run_order_one(const CpuFunction& gemm, Update update) {
  HostMatrix& square = update.a.is_structured() ? update.a : update.b;
  if (square.is_triangular())
    return run_order_one(update.alpha, square, update.c, [](auto x, auto a) { return a * x; });
  alignas(Scalar) std::array<std::byte, sizeof(Scalar)> element{};
  const Precision read = square.form == Form::hermitian ? real_part(square.precision) : square.precision;
  std::memcpy(element.data(), square.origin, static_cast<std::size_t>(element_bytes(read)));
  square = {element.data(), square.precision, 1, 1, 1};
  run_general(gemm, update);
}

}  // namespace

void run_on_cpu(const CpuFunction& gemm, const Update& update) {
  if (update.c.rows == 0 || update.c.cols == 0) return;
  if (update.is_general()) return run_general(gemm, update);
  if (update.c.crosses_diagonal() && std::max(update.c.rows, update.c.cols) <= kSmallBlock)
    return run_small_triangle(gemm, update);
  const auto is_order_one = [](const HostMatrix& matrix) {
    return matrix.crosses_diagonal() && matrix.rows * matrix.cols == 1;
  };
  if (is_order_one(update.a) || is_order_one(update.b)) return run_order_one(gemm, update);
  decompose(update, [&](const Update& part) { run_on_cpu(gemm, part); });
}

void run_on_cpu(const CpuFunction& gemm, const Solve& solve) {
  if (solve.order() == 1) return run_order_one(solve.alpha, solve.a, solve.b, [](auto x, auto a) { return x / a; });
  decompose(solve, [&](const auto& part) { run_on_cpu(gemm, part); });
}

void run_on_cpu(const CpuFunction& gemm, const Batch& batch) {
  for (Index i = batch.products.begin; i < batch.products.end(); ++i) run_on_cpu(gemm, batch.at(i));
}

void run_on_cpu(const CpuFunction& gemm, const Batches& batches) {
  for (const Batch& batch : batches) run_on_cpu(gemm, batch);
}

}  // namespace blastoff
