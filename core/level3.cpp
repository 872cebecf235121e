#include "core/level3.h"

namespace blastoff {
namespace {

using enum Parameter;

HostMatrix output(Operands& operands, Index rows) {
  return operands.matrix(c, ldc, kNoTranspose, rows, operands.call()[n]);
}

Update general_product(Operands& operands) {
  const Call& call = operands.call();
  const Index rows = call[call.has(m) ? m : n];
  Update update{{call.alpha(), operands.matrix(a, lda, call[trans_a], rows, call[k]),
                 operands.matrix(b, ldb, call[trans_b], call[k], call[n])},
                call.beta(),
                output(operands, rows)};
  if (call.has(uplo)) update.c = operands.with_form(update.c, Form::triangular);
  return update;
}

// The square matrix A and the m x n matrix B, in the order that `side` gives them.
Term sided_product(Operands& operands, Form form) {
  const Call& call = operands.call();
  const Index order = call[call[side] == kLeft ? m : n];
  const Index op = call.has(trans_a) ? call[trans_a] : kNoTranspose;
  const HostMatrix square = operands.with_form(operands.matrix(a, lda, op, order, order), form, op);
  const HostMatrix other = operands.matrix(b, ldb, kNoTranspose, call[m], call[n]);
  return call[side] == kLeft ? Term{call.alpha(), square, other} : Term{call.alpha(), other, square};
}

Update rank_update(Operands& operands, Form form) {
  const Call& call = operands.call();
  const bool hermitian = form == Form::hermitian;
  if (is_complex(call.precision()))
    operands.require(call[trans_a] != (hermitian ? kTranspose : kConjugateTranspose), trans_a);
  const auto flip = [&](const HostMatrix& matrix) { return hermitian ? matrix.adjoint() : matrix.transpose(); };

  const HostMatrix left = operands.matrix(a, lda, call[trans_a], call[n], call[k]);
  const HostMatrix right = call.has(b) ? operands.matrix(b, ldb, call[trans_a], call[n], call[k]) : left;
  Update update{
      {call.alpha(), left, flip(right)}, call.beta(), operands.with_form(output(operands, call[n]), form)};
  if (call.has(b)) update.second = {hermitian ? std::conj(call.alpha()) : call.alpha(), right, flip(left)};
  return update;
}

Update as_called(Operands& operands) {
  const Call& call = operands.call();
  switch (call.operation()) {
    case Operation::symm: return {sided_product(operands, Form::symmetric), call.beta(), output(operands, call[m])};
    case Operation::hemm: return {sided_product(operands, Form::hermitian), call.beta(), output(operands, call[m])};
    case Operation::syrk:
    case Operation::syr2k: return rank_update(operands, Form::symmetric);
    case Operation::herk:
    case Operation::her2k: return rank_update(operands, Form::hermitian);
    case Operation::trmm: {
      const Term term = sided_product(operands, Form::triangular);
      return {term, 0, call[side] == kLeft ? term.b : term.a};
    }
    default: return general_product(operands);
  }
}

}  // namespace

Update to_update(Operands& operands) { return as_called(operands).with_column_major_output(); }

Solve to_solve(Operands& operands) {
  Term term = sided_product(operands, Form::triangular);
  if (operands.call()[side] == kRight) term = term.transpose();
  return {term.alpha, term.a, term.b};
}

Batch to_batch(Operands& operands, std::optional<Index> first_listed) {
  const Call& call = operands.call();
  const auto origins = [&](Parameter array, Parameter stride) {
    if (first_listed) return Origins{.list = reinterpret_cast<std::byte* const*>(call.address(array))};
    return Origins{.stride_bytes = call[stride] * element_bytes(call.precision())};
  };
  operands.require(first_listed || call[stride_c] != 0 || call[count] < 2 || call[m] == 0 || call[n] == 0,
                   stride_c);
  Batch batch{to_update(operands),
              {first_listed.value_or(0), call[count]},
              origins(a, stride_a),
              origins(b, stride_b),
              origins(c, stride_c)};
  if (call[layout] == kRowMajor) std::swap(batch.a, batch.b);
  return batch;
}

}  // namespace blastoff
