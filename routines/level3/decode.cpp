#include "routines/level3/decode.h"

namespace blastoff::level3 {
namespace {

// C = alpha op(A) op(B) + beta C
Update general_product(Arguments& args, Index rows) {
  return {{args.scalar(alpha), args.matrix(a, lda, rows, args[k], args[transa]),
           args.matrix(b, ldb, args[k], args[n], args[transb])},
          args.scalar(beta),
          args.matrix(c, ldc, rows, args[n])};
}

// The square matrix op(A) and the m x n matrix B, in the order that `side` gives them.
Term sided_product(Arguments& args, Form form, Index op) {
  const HostMatrix square = args.square(form, args[args[side] == kLeft ? m : n], op);
  const HostMatrix other = args.matrix(b, ldb, args[m], args[n]);
  return args[side] == kLeft ? Term{args.scalar(alpha), square, other} : Term{args.scalar(alpha), other, square};
}

Update symmetric_product(Arguments& args, Form form) {
  return Update{sided_product(args, form, kNoTranspose), args.scalar(beta), args.matrix(c, ldc, args[m], args[n])}
      .with_column_major_output();
}

HostMatrix mirrored(const HostMatrix& matrix, Form form) {
  return form == Form::hermitian ? matrix.adjoint() : matrix.transpose();
}

// C = alpha op(A) op(A)^H + beta C, or the same with a plain transpose.
Update rank_k(Arguments& args, Form form, const Parameter& its_alpha, const Parameter& its_beta) {
  if (is_complex(args.precision()))
    args.require(args[trans] != (form == Form::hermitian ? kTranspose : kConjugateTranspose), trans);
  const HostMatrix left = args.matrix(a, lda, args[n], args[k], args[trans]);
  return {{args.scalar(its_alpha), left, mirrored(left, form)},
          args.scalar(its_beta),
          args.with_form(args.matrix(c, ldc, args[n], args[n]), form)};
}

// C = alpha op(A) op(B)^H + conj(alpha) op(B) op(A)^H + beta C, or the same with plain transposes.
Update rank_2k(Arguments& args, Form form, const Parameter& its_beta) {
  Update update = rank_k(args, form, alpha, its_beta);
  const HostMatrix right = args.matrix(b, ldb, args[n], args[k], args[trans]);
  update.second = {form == Form::hermitian ? std::conj(update.alpha) : update.alpha, right, update.b};
  update.b = mirrored(right, form);
  return update.with_column_major_output();
}

}  // namespace

Update read_gemm(Arguments& args) { return general_product(args, args[m]).with_column_major_output(); }

Update read_gemmt(Arguments& args) {
  Update update = general_product(args, args[n]);
  update.c = args.with_form(update.c, Form::triangular);
  return update.with_column_major_output();
}

Update read_symm(Arguments& args) { return symmetric_product(args, Form::symmetric); }
Update read_hemm(Arguments& args) { return symmetric_product(args, Form::hermitian); }

Update read_syrk(Arguments& args) { return rank_k(args, Form::symmetric, alpha, beta).with_column_major_output(); }
Update read_herk(Arguments& args) {
  return rank_k(args, Form::hermitian, real_alpha, real_beta).with_column_major_output();
}
Update read_syr2k(Arguments& args) { return rank_2k(args, Form::symmetric, beta); }
Update read_her2k(Arguments& args) { return rank_2k(args, Form::hermitian, real_beta); }

Update read_trmm(Arguments& args) {
  const Term term = sided_product(args, Form::triangular, args[transa]);
  return Update{term, 0, args[side] == kLeft ? term.b : term.a}.with_column_major_output();
}

Solve read_trsm(Arguments& args) {
  Term term = sided_product(args, Form::triangular, args[transa]);
  if (args[side] == kRight) term = term.transpose();
  return {term.alpha, term.a, term.b};
}

Batch read_batch(Arguments& args, std::optional<Index> first_listed) {
  const auto origins = [&](const Parameter& array, const Parameter& stride) {
    if (first_listed) return Origins{.list = reinterpret_cast<std::byte* const*>(args.address(array))};
    return Origins{.stride_bytes = args[stride] * element_bytes(args.precision())};
  };
  args.require(first_listed || args[stride_c] != 0 || args[count] < 2 || args[m] == 0 || args[n] == 0, stride_c);
  Batch batch{read_gemm(args),
              {first_listed.value_or(0), args[count]},
              origins(a, stride_a),
              origins(b, stride_b),
              origins(c, stride_c)};
  if (args.is_row_major()) std::swap(batch.a, batch.b);
  return batch;
}

}  // namespace blastoff::level3
