// LAPACK's linear equations: a matrix is factored, or its factors are used, or both.
#pragma once

#include "core/operands.h"

namespace blastoff {

enum class Factors : std::uint8_t { lu, cholesky, triangular, qr };
enum class Use : std::uint8_t { nothing, solve, invert, form_q, apply_q };

struct Method {
  Factors factors{};
  bool factorizes = false;  // Otherwise A holds the factors already.
  Use use{};
};

constexpr Method method_of(Operation operation) {
  switch (operation) {
    case Operation::getrf: return {Factors::lu, true, Use::nothing};
    case Operation::getrs: return {Factors::lu, false, Use::solve};
    case Operation::gesv: return {Factors::lu, true, Use::solve};
    case Operation::getri: return {Factors::lu, false, Use::invert};
    case Operation::potrf: return {Factors::cholesky, true, Use::nothing};
    case Operation::potrs: return {Factors::cholesky, false, Use::solve};
    case Operation::posv: return {Factors::cholesky, true, Use::solve};
    case Operation::potri: return {Factors::cholesky, false, Use::invert};
    case Operation::trtri: return {Factors::triangular, false, Use::invert};
    case Operation::trtrs: return {Factors::triangular, false, Use::solve};
    case Operation::geqrf: return {Factors::qr, true, Use::nothing};
    case Operation::ungqr: return {Factors::qr, false, Use::form_q};
    case Operation::unmqr: return {Factors::qr, false, Use::apply_q};
    default: return {Factors::qr, true, Use::solve};
  }
}

// How much of the outputs a device wrote before it stopped: lines of A, then columns of B.
struct Progress {
  Index a_lines = 0;
  Index b_columns = 0;

  bool any() const { return a_lines > 0 || b_columns > 0; }
};

// An output's lines are the columns of this view, which may be transposed.
struct Lines {
  HostMatrix matrix;
  bool backwards = false;

  Range unwritten(Index written) const { return {backwards ? 0 : written, matrix.cols - written}; }
};

struct Factorization : Method {
  Operation operation{};
  HostMatrix a;
  // The right-hand sides, or what Q multiplies. Q on the right is conj(Q) on the left of the transpose.
  HostMatrix b{};
  Index op = kNoTranspose;  // Of A in a solve, or of Q.
  Index order = 0;          // The number of pivots or reflectors.
  Integers pivots{};        // They count from 1.
  HostMatrix tau{};         // One column.
  HostMatrix workspace{};   // One column, which only the CPU uses.
  Integers info{};
  Progress done{};

  Precision precision() const { return a.precision; }
  bool writes_a() const { return factorizes || use == Use::invert || use == Use::form_q; }
  // In an order that lets the CPU take over after any line, from what is written and what is left of the input.
  Lines lines_of_a() const;
  // Whether this element of the factors' diagonal makes `info` positive.
  bool is_bad_pivot(Scalar pivot) const {
    return factors == Factors::cholesky && factorizes ? !(pivot.real() > 0) : pivot == 0.0;
  }
  bool reports_bad_pivots() const { return operation != Operation::geqrf && (factorizes || needs_regular_input()); }
  bool needs_regular_input() const {
    return (use == Use::invert || factors == Factors::triangular) && a.form != Form::unit_triangular;
  }
  // The `info` that the first `count` pivots in A give.
  Index first_bad_pivot(Index count) const;
};

Factorization to_factorization(Operands& operands);
double work_of(const Factorization& task);

// With a Hermitian matrix in its upper triangle, this is the factor of its conjugate.
template <class Address>
Matrix<Address> as_lower(const Matrix<Address>& triangle) {
  return triangle.lower ? triangle : triangle.transpose();
}

template <class Address>
Matrix<Address> unit_lower_of(const Matrix<Address>& factors) {
  return factors.with_form(Form::unit_triangular, true);
}

template <class Address>
Matrix<Address> upper_of(const Matrix<Address>& factors) {
  return factors.with_form(Form::triangular, false);
}

// Visits the triangles that a solve divides by, in order. `a` is the task's A, wherever it is now.
template <class Address, class Visitor>
void for_each_triangle(const Factorization& task, const Matrix<Address>& a, Visitor visit) {
  const auto op = [&](const Matrix<Address>& matrix) {
    if (task.op == kNoTranspose) return matrix;
    return task.op == kTranspose ? matrix.transpose() : matrix.adjoint();
  };
  switch (task.factors) {
    case Factors::lu:
      visit(op(task.op == kNoTranspose ? unit_lower_of(a) : upper_of(a)));
      return visit(op(task.op == kNoTranspose ? upper_of(a) : unit_lower_of(a)));
    case Factors::cholesky: visit(a.lower ? a : a.adjoint()); return visit(a.lower ? a.adjoint() : a);
    case Factors::triangular: return visit(op(a));
    case Factors::qr: return visit(upper_of(a.square({0, task.order})));
  }
}

// Like laswp: exchanges each of those rows with its pivot's.
void swap_rows(const HostMatrix& matrix, Integers pivots, Range rows, bool backwards);

}  // namespace blastoff
