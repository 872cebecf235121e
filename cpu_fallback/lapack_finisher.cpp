#include "cpu_fallback/lapack_finisher.h"

#include <cstring>

#include "cpu_fallback/cpu_level3.h"
#include "cpu_fallback/cpu_routine.h"
#include "cpu_fallback/finder.h"
#include "host/host_copy.h"

namespace blastoff {
namespace {

Operation operation_on_a(const Factorization& task) {
  switch (task.factors) {
    case Factors::lu: return task.factorizes ? Operation::getrf : Operation::trtri;
    case Factors::cholesky: return task.factorizes ? Operation::potrf : Operation::potri;
    case Factors::triangular: return Operation::trtri;
    default: return task.factorizes ? Operation::geqrf : Operation::ungqr;
  }
}

// GEMM cannot conjugate an operand without transposing it, so the output must be column-major first.
void subtract_product(const CpuFunction& gemm, const HostMatrix& left, const HostMatrix& right,
                      const HostMatrix& output) {
  run_on_cpu(gemm, Update{{-1, left, right}, 1, output}.with_column_major_output());
}

}  // namespace

LapackFinisher::LapackFinisher(const CpuFunction& routine, const CpuFunction& gemm, const Factorization& task)
    : task_(task), gemm_(gemm), on_a_(operation_on_a(task)) {
  if (task.writes_a()) on_a_function_ = require(routine, on_a_);
  if (task.factors == Factors::qr && task.use != Use::form_q) unmqr_ = require(routine, Operation::unmqr);
}

CpuFunction LapackFinisher::require(const CpuFunction& routine, Operation operation) {
  if (operation == task_.operation) return routine;
  const CpuFunction function = find_beside(routine, routine_for(operation, task_.precision()));
  is_possible_ &= function.address != nullptr;
  return function;
}

Call LapackFinisher::call_on(Operation operation, const HostMatrix& matrix) const {
  using enum Parameter;
  Call call(routine_for(operation, matrix.precision), task_.info.wide);
  call.set(uplo, matrix.lower ? kLower : kUpper);
  call.set(diag, matrix.form == Form::unit_triangular ? kUnit : kNonUnit);
  call.set(m, matrix.rows);
  call.set(n, matrix.cols);
  call.set(k, std::min(matrix.cols, task_.order));
  call.set_address(a, matrix.origin);
  call.set(lda, matrix.ld);
  call.set_address(tau, task_.tau.origin);
  call.set_address(work_array, task_.workspace.origin);
  call.set(lwork, task_.workspace.rows);
  return call;
}

Index LapackFinisher::run(const CpuFunction& function, Call call) const {
  call.set_address(Parameter::info, task_.info.address);
  call_on_cpu(function, call);
  return task_.info[0];
}

void LapackFinisher::finish() const {
  Index info = 0;
  const Range rest = task_.lines_of_a().unwritten(task_.done.a_lines);
  if (task_.factorizes) {
    if (task_.factors == Factors::lu) info = finish_lu();
    if (task_.factors == Factors::cholesky) info = finish_cholesky();
    if (task_.factors == Factors::qr) info = finish_qr();
  } else if (task_.operation == Operation::getri) {
    finish_lu_inverse(rest);
  } else if (task_.writes_a()) {
    run(on_a_function_, call_on(on_a_, task_.use == Use::form_q ? task_.a.col_block(rest) : task_.a.square(rest)));
  }

  const HostMatrix sides = task_.b.col_block(Range::between(task_.done.b_columns, task_.b.cols));
  if (task_.use == Use::solve && info == 0 && sides.cols > 0) solve(sides);
  if (task_.use == Use::apply_q) apply_q(task_.order, task_.op, sides);
  task_.info.set(0, info);
}

// The written columns have had the device's later swaps too. The CPU may choose others.
Index LapackFinisher::finish_lu() const {
  const HostMatrix& a = task_.a;
  const Range right = Range::between(task_.done.a_lines, a.cols);
  if (right.size == 0) return task_.first_bad_pivot(task_.order);
  const Range left{0, std::min(right.begin, task_.order)};
  const Range below = Range::between(left.end(), a.rows);
  const Range later = Range::between(left.end(), task_.order);
  swap_rows(a.col_block(left), task_.pivots, later, true);
  swap_rows(a.col_block(right), task_.pivots, left, false);
  run_on_cpu(gemm_, Solve{1, unit_lower_of(a.square(left)), a.block({left, right})});
  subtract_product(gemm_, a.block({below, left}), a.block({left, right}), a.block({below, right}));

  Call call = call_on(on_a_, a.block({below, right}));
  call.set_address(Parameter::ipiv, task_.pivots.from(later.begin).address);
  run(on_a_function_, call);
  for (Index row = later.begin; row < later.end(); ++row) task_.pivots.set(row, task_.pivots[row] + later.begin);
  swap_rows(a.col_block(left), task_.pivots, later, false);
  return task_.first_bad_pivot(task_.order);
}

Index LapackFinisher::finish_cholesky() const {
  const HostMatrix& a = task_.a;
  const Range left{0, task_.done.a_lines};
  const Range rest = Range::between(left.end(), a.cols);
  if (const Index info = task_.first_bad_pivot(left.size); info != 0 || rest.size == 0) return info;

  const HostMatrix beside = a.block(a.lower ? Block{rest, left} : Block{left, rest}).as_general();
  // The written columns of an upper triangle end at the diagonal.
  if (!a.lower) run_on_cpu(gemm_, Solve{1, a.square(left).adjoint(), beside});
  const HostMatrix tall = a.lower ? beside : beside.adjoint();
  subtract_product(gemm_, tall, tall.adjoint(), a.square(rest).with_form(Form::hermitian, a.lower));
  const Index info = run(on_a_function_, call_on(on_a_, a.square(rest)));
  return info > 0 ? left.size + info : 0;
}

Index LapackFinisher::finish_qr() const {
  const HostMatrix& a = task_.a;
  const Range right = Range::between(task_.done.a_lines, a.cols);
  if (right.size > 0) {
    const Index written = std::min(right.begin, task_.order);
    apply_q(written, kConjugateTranspose, a.col_block(right));
    Call call = call_on(on_a_, a.block({Range::between(written, a.rows), right}));
    call.set_address(Parameter::tau, task_.tau.at(written, 0));
    run(on_a_function_, call);
  }
  return task_.first_bad_pivot(task_.order);
}

void LapackFinisher::apply_q(Index reflectors, Index op, const HostMatrix& matrix) const {
  using enum Parameter;
  const HostMatrix stored = matrix.as_stored();
  const int adjoint = is_complex(matrix.precision) ? kConjugateTranspose : kTranspose;
  Call call = call_on(Operation::unmqr, task_.a);
  call.set(side, matrix.transposed ? kRight : kLeft);
  call.set(trans_a, (op != kNoTranspose) != matrix.transposed ? adjoint : kNoTranspose);
  call.set(m, stored.rows);
  call.set(n, stored.cols);
  call.set(k, reflectors);
  call.set_address(c, stored.origin);
  call.set(ldc, stored.ld);
  run(unmqr_, call);
}

void LapackFinisher::solve(const HostMatrix& sides) const {
  const bool is_lu = task_.factors == Factors::lu;
  const Range all{0, task_.order};
  if (is_lu && task_.op == kNoTranspose) swap_rows(sides, task_.pivots, all, false);
  if (task_.factors == Factors::qr) apply_q(task_.order, kConjugateTranspose, sides);
  for_each_triangle(task_, task_.a, [&](const HostMatrix& triangle) {
    run_on_cpu(gemm_, Solve{1, triangle, sides.row_block(all)});
  });
  if (is_lu && task_.op != kNoTranspose) swap_rows(sides, task_.pivots, all, true);
}

// Solves X L = inverse(U) for the columns that are left, moving L aside block by block, as getri does.
void LapackFinisher::finish_lu_inverse(Range rest) const {
  const HostMatrix& a = task_.a;
  run(on_a_function_, call_on(on_a_, upper_of(a.square(rest))));
  const Index most = task_.workspace.rows / a.rows;
  for (Index end = rest.end(); end > 0; end -= most) {
    const Range cols = Range::between(std::max<Index>(0, end - most), end);
    const Range after = Range::between(end, a.cols);
    const HostMatrix saved = a.col_block(cols).copy_at(task_.workspace.origin);
    gather(1, a.col_block(cols), saved);
    for (Index col = cols.begin; col < end; ++col) {
      const HostMatrix below = a.block({Range::between(col + 1, a.rows), {col, 1}});
      std::memset(below.origin, 0, static_cast<std::size_t>(below.bytes()));
    }
    if (after.size > 0) subtract_product(gemm_, a.col_block(after), saved.row_block(after), a.col_block(cols));
    run_on_cpu(gemm_, Solve{1, unit_lower_of(saved.row_block(cols)).transpose(), a.col_block(cols).transpose()});
  }
  swap_rows(a.transpose(), task_.pivots, {0, task_.order}, true);
}

void report_optimal_workspace(const CpuFunction& routine, Call call) {
  Index ignored = 0;
  call.set(Parameter::lwork, -1);
  call.set_address(Parameter::info, &ignored);
  call.set_address(Parameter::found, &ignored);
  call_on_cpu(routine, call);
}

}  // namespace blastoff
