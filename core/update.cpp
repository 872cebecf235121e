#include "core/update.h"

namespace blastoff {
namespace {

// The rows x cols matrix op(X) that a caller describes with a pointer, a leading dimension and a flag.
std::optional<HostMatrix> operand(const Call& call, void* data, Index ld, Transpose op, Index rows, Index cols) {
  if (op < Transpose::none || op > Transpose::conjugate_transpose || rows < 0 || cols < 0) return {};
  const Precision precision = routine(call.routine).precision;
  const HostMatrix matrix{
      .origin = static_cast<std::byte*>(data),
      .precision = precision,
      .rows = rows,
      .cols = cols,
      .ld = ld,
      .transposed = (op != Transpose::none) != (call.layout == Layout::row_major),
      .conjugated = op == Transpose::conjugate_transpose && is_complex(precision),
  };
  if (ld < std::max<Index>(1, matrix.as_stored().rows)) return {};
  return matrix;
}

}  // namespace

double Update::work() const {
  return gemm_work(static_cast<double>(c.rows), static_cast<double>(c.cols), static_cast<double>(depth()));
}

std::optional<Update> to_update(const Call& call) {
  if (call.layout != Layout::row_major && call.layout != Layout::column_major) return {};
  const auto a = operand(call, call.a, call.lda, call.trans_a, call.m, call.k);
  const auto b = operand(call, call.b, call.ldb, call.trans_b, call.k, call.n);
  const auto c = operand(call, call.c, call.ldc, Transpose::none, call.m, call.n);
  if (!a || !b || !c || call.alpha == nullptr || call.beta == nullptr) return {};

  const Scalar alpha = load_scalar(c->precision, call.alpha);
  const Scalar beta = load_scalar(c->precision, call.beta);
  if (c->transposed) return Update{alpha, b->transpose(), a->transpose(), beta, c->transpose()};
  return Update{alpha, *a, *b, beta, *c};
}

}  // namespace blastoff
