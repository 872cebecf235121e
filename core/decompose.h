// Breaks structured level-3 work into smaller work of the same kinds, to be done in the order given. Repeated, it
// leaves only general updates and small diagonal blocks. That is how a structured matrix too large for the device
// is run, and how the CPU finishes with nothing but GEMM.
#pragma once

#include <array>

#include "core/update.h"

namespace blastoff {
namespace detail {

// Three ranges each way, some empty, such that only blocks (i, i) can cross the diagonal and those are square on
// it.
struct Cuts {
  std::array<Range, 3> rows;
  std::array<Range, 3> cols;
};

inline Cuts cuts_of(const HostMatrix& matrix) {
  Range square =
      Range::between(std::max<Index>(0, -matrix.diagonal), std::min(matrix.rows, matrix.cols - matrix.diagonal));
  if (matrix.is_diagonal_block()) square.size /= 2;
  const auto around = [](Range middle, Index extent) {
    return std::array{Range{0, middle.begin}, middle, Range::between(middle.end(), extent)};
  };
  return {around(square, matrix.rows), around({square.begin + matrix.diagonal, square.size}, matrix.cols)};
}

// Drops the form of a block that has left the diagonal, or the whole update if the block is zero or not to be
// written.
template <class Emit>
void emit_simplified(Update update, Emit& emit) {
  for (HostMatrix* matrix : {&update.a, &update.b, &update.c}) {
    if (!matrix->is_structured() || matrix->crosses_diagonal()) continue;
    if (matrix->stored_part().empty() && (matrix->is_triangular() || matrix == &update.c)) return;
    *matrix = matrix->as_general();
  }
  emit(update.with_column_major_output());
}

// A triangular product overwrites B, so each row block goes before the blocks that it reads, diagonal piece first.
template <class Emit>
void decompose_a(const Update& update, Emit& emit) {
  const Cuts cuts = cuts_of(update.a);
  for (std::size_t turn = 0; turn < 3; ++turn) {
    const std::size_t i = update.a.lower ? 2 - turn : turn;
    Scalar beta = update.beta;
    for (std::size_t j = i; j < i + 3; ++j) {
      const Block piece{cuts.rows[i], cuts.cols[j % 3]};
      if (piece.empty()) continue;
      const Term term{update.alpha, update.a.block(piece), update.b.row_block(piece.cols)};
      emit_simplified({term, std::exchange(beta, 1), update.c.row_block(piece.rows)}, emit);
    }
  }
}

}  // namespace detail

// `update` must not be general, nor structured by a matrix of order 1.
template <class Emit>
void decompose(const Update& update, Emit emit) {
  if (update.c.crosses_diagonal()) {
    const detail::Cuts cuts = detail::cuts_of(update.c);
    for (const Range cols : cuts.cols) {
      for (const Range rows : cuts.rows) {
        if (rows.size > 0 && cols.size > 0) detail::emit_simplified(update.restricted_to({rows, cols}), emit);
      }
    }
  } else if (update.second) {
    detail::emit_simplified({update, update.beta, update.c}, emit);
    detail::emit_simplified({*update.second, 1, update.c}, emit);
  } else if (update.a.crosses_diagonal()) {
    detail::decompose_a(update, emit);
  } else if (update.b.crosses_diagonal()) {
    detail::decompose_a(update.transpose(), emit);
  } else {
    detail::emit_simplified(update, emit);
  }
}

// The work that solves one block of B, once the rows before it are solved.
template <class Emit>
void decompose_block(const Solve& solve, const Block& part, Emit emit) {
  const Range solved = solve.rows_before(part.rows);
  const HostMatrix b = solve.b.block(part);
  if (solved.size > 0) {
    const Term term{-1, solve.a.block({part.rows, solved}).as_general(), solve.b.block({solved, part.cols})};
    emit(Update{term, solve.alpha, b}.with_column_major_output());
  }
  emit(Solve{solved.size > 0 ? 1 : solve.alpha, solve.a.block({part.rows, part.rows}), b});
}

template <class Emit>
void decompose(const Solve& solve, Emit emit) {
  const Index half = solve.order() / 2;
  for (const Range steps : {Range{0, half}, Range::between(half, solve.order())}) {
    decompose_block(solve, {solve.rows_at(steps), {0, solve.b.cols}}, emit);
  }
}

}  // namespace blastoff
