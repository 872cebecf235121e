#include "algorithms/lapack/lapack_input.h"

#include <bit>
#include <cfloat>
#include <cmath>

namespace blastoff {
namespace {

// Without their signs, numbers sort as their bits do, and NaN comes last. Integers also spare the loop a long chain
// of dependent comparisons.
template <class Real>
double largest_in(const HostMatrix& piece) {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  const Index reals = reals_per_element(piece.precision);
  Bits largest = 0;
  const auto take = [&](const std::byte* first, Index count) {
    for (Index i = 0; i < count; ++i)
      largest = std::max<Bits>(largest, std::bit_cast<Bits>(reinterpret_cast<const Real*>(first)[i]) << 1);
  };
  for (Index col = 0; col < piece.cols; ++col) {
    Range rows = piece.col_block({col, 1}).stored_part().rows;
    const Index diagonal = col - piece.diagonal;
    if (piece.form == Form::hermitian && diagonal >= rows.begin && diagonal < rows.end()) {
      take(piece.at(diagonal, col), 1);  // Its imaginary part may be anything.
      rows = {piece.lower ? diagonal + 1 : rows.begin, rows.size - 1};
    }
    take(piece.at(rows.begin, col), rows.size * reals);
  }
  const auto value = std::bit_cast<Real>(static_cast<Bits>(largest >> 1));
  return std::isnan(value) ? std::numeric_limits<double>::infinity() : value;
}

// The range in which gels leaves a matrix unscaled.
bool is_of_ordinary_size(double largest, Precision precision) {
  const double least = is_double(precision) ? DBL_MIN / DBL_EPSILON : FLT_MIN / FLT_EPSILON;
  return largest >= least && largest <= 1 / least;
}

bool needs_scaling(const Factorization& task, CopyPool& pool) {
  const double in_b = largest_part(task.b, pool);
  return !is_of_ordinary_size(largest_part(task.a, pool), task.precision()) ||
         (in_b != 0 && !is_of_ordinary_size(in_b, task.precision()));
}

}  // namespace

double largest_part(const HostMatrix& matrix, CopyPool& pool) {
  const HostMatrix stored = matrix.as_stored();
  std::atomic<double> largest = 0;
  pool.run(CopyPool::pieces_of(stored), [&](const Block& piece) {
    const double own = (is_double(stored.precision) ? largest_in<double> : largest_in<float>)(stored.block(piece));
    for (double seen = largest; own > seen && !largest.compare_exchange_weak(seen, own);) {
    }
  });
  return largest;
}

const char* objection_to_input(const Factorization& task, CopyPool& pool) {
  // LAPACK then returns at once.
  if (task.needs_regular_input() && task.first_bad_pivot(task.order) != 0) return "the matrix is singular";
  for (Index i = 0; i < task.order && task.factors == Factors::lu && !task.factorizes; ++i) {
    if (task.pivots[i] < 1 || task.pivots[i] > task.order) return "a pivot is out of range";
  }
  if (task.operation == Operation::gels && needs_scaling(task, pool)) return "the input needs scaling";
  return nullptr;
}

}  // namespace blastoff
