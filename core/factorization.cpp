#include "core/factorization.h"

namespace blastoff {
namespace {

using enum Parameter;

HostMatrix matrix_a(Operands& operands) {
  const Call& call = operands.call();
  if (call.has(side)) return operands.matrix(a, lda, kNoTranspose, call[call[side] == kLeft ? m : n], call[k]);
  const HostMatrix matrix = operands.matrix(a, lda, kNoTranspose, call[call.has(m) ? m : n], call[n]);
  return call.has(uplo) ? operands.with_form(matrix, Form::triangular) : matrix;
}

void read_q_application(Operands& operands, Factorization& task) {
  const Call& call = operands.call();
  task.b = operands.matrix(c, ldc, kNoTranspose, call[m], call[n]);
  if (call[side] == kLeft) return;
  task.a = task.a.conjugate();
  task.b = task.b.transpose();
  task.op = task.op == kNoTranspose ? kConjugateTranspose : kNoTranspose;
}

Index least_workspace(const Factorization& task) {
  if (task.use == Use::solve) return task.order + std::max(task.order, task.b.cols);
  return task.use == Use::apply_q ? task.b.cols : task.a.cols;
}

void read_workspace(Operands& operands, Factorization& task) {
  const Call& call = operands.call();
  operands.require(call[lwork] >= std::max<Index>(1, least_workspace(task)), lwork);
  task.workspace = operands.column(work_array, call[lwork]);
  if (task.operation != Operation::gels) return;
  task.tau = task.workspace.row_block({0, task.order});
  task.workspace = task.workspace.row_block(Range::between(task.order, call[lwork]));
}

}  // namespace

Factorization to_factorization(Operands& operands) {
  const Call& call = operands.call();
  Factorization task{method_of(call.operation()), call.operation(), matrix_a(operands)};
  task.order = call.has(k) ? call[k] : std::min(task.a.rows, task.a.cols);
  task.pivots = operands.integers(ipiv);
  task.info = operands.integers(info);
  task.tau = operands.column(tau, task.order);
  if (call.has(trans_a)) task.op = call[trans_a];
  if (task.factors == Factors::qr) {
    operands.require(task.op != (is_complex(call.precision()) ? kTranspose : kConjugateTranspose), trans_a);
  }
  if (call.has(k)) {
    operands.require(task.order <= task.a.cols && task.a.cols <= task.a.rows, k);
    task.a = task.a.with_form(Form::triangular, true);
  }
  if (call.has(b)) task.b = operands.matrix(b, ldb, kNoTranspose, std::max(task.a.rows, task.a.cols), call[nrhs]);
  if (call.has(c)) read_q_application(operands, task);
  if (call.has(lwork)) read_workspace(operands, task);
  return task;
}

double work_of(const Factorization& task) {
  const auto rows = static_cast<double>(task.a.rows);
  const auto cols = static_cast<double>(task.a.cols);
  const auto order = static_cast<double>(task.order);
  const auto sides = static_cast<double>(task.b.cols);
  if (task.operation == Operation::gels && sides == 0) return 0;  // It then leaves A alone.
  const double elimination = rows * cols * order - (rows + cols) * order * order / 2 + order * order * order / 3;
  const double substitution = order * order * sides / 2;
  const double reflection = sides * order * (2 * rows - order);
  const double factoring = task.factorizes ? elimination : 0;
  const double inversion = task.use == Use::invert ? elimination : 0;
  switch (task.factors) {
    case Factors::lu: return factoring + 2 * inversion + 2 * substitution;
    case Factors::cholesky: return factoring / 2 + inversion + 2 * substitution;
    case Factors::triangular: return inversion / 2 + substitution;
    default: return (task.writes_a() ? 2 * elimination : 0) + reflection + (task.factorizes ? substitution : 0);
  }
}

// A column of Q needs the reflectors up to its own. A column of a triangle's inverse needs the triangle on one side
// of it, and a line of a Hermitian inverse the factor from that line on.
Lines Factorization::lines_of_a() const {
  if (factorizes) return {a};
  if (factors == Factors::cholesky) return {as_lower(a).with_form(Form::hermitian, true)};
  if (factors != Factors::triangular) return {a.with_form(Form::general), true};
  HostMatrix written = a;
  if (a.form == Form::unit_triangular) written.diagonal = a.lower ? -1 : 1;
  return {written, !a.lower};
}

Index Factorization::first_bad_pivot(Index count) const {
  for (Index i = 0; i < std::min(count, order) && reports_bad_pivots(); ++i) {
    if (is_bad_pivot(load_scalar(precision(), a.at(i, i)))) return i + 1;
  }
  return 0;
}

void swap_rows(const HostMatrix& matrix, Integers pivots, Range rows, bool backwards) {
  const Index bytes = element_bytes(matrix.precision);
  // Whatever is contiguous moves together.
  const Index run = matrix.transposed ? matrix.cols : 1;
  for (Index col = 0; col < matrix.cols; col += run) {
    for (Index step = 0; step < rows.size; ++step) {
      const Index row = backwards ? rows.end() - 1 - step : rows.begin + step;
      std::byte* own = matrix.at(row, col);
      if (pivots[row] - 1 != row) std::swap_ranges(own, own + run * bytes, matrix.at(pivots[row] - 1, col));
    }
  }
}

}  // namespace blastoff
