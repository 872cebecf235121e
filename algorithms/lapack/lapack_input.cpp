#include "algorithms/lapack/lapack_input.h"

#include <bit>
#include <cfloat>
#include <cmath>

namespace blastoff {
namespace {

// Without their signs, numbers sort as their bits do, and NaN comes last. Integers also spare the loop a long chain
// of dependent comparisons.
template <class Real>
double largest_in(const HostMatrix& column) {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  const Index reals = reals_per_element(column.precision);
  Bits largest = 0;
  const auto take = [&](const std::byte* first, Index count) {
    for (Index i = 0; i < count; ++i)
      largest = std::max<Bits>(largest, std::bit_cast<Bits>(reinterpret_cast<const Real*>(first)[i]) << 1);
  };
  Range rows = column.stored_part().rows;
  const Index diagonal = -column.diagonal;
  if (column.form == Form::hermitian && diagonal >= rows.begin && diagonal < rows.end()) {
    take(column.at(diagonal, 0), 1);  // Its imaginary part may be anything.
    rows = {column.lower ? diagonal + 1 : rows.begin, rows.size - 1};
  }
  take(column.at(rows.begin, 0), rows.size * reals);
  const auto value = std::bit_cast<Real>(static_cast<Bits>(largest >> 1));
  return std::isnan(value) ? std::numeric_limits<double>::infinity() : value;
}

// The range in which gels leaves a matrix unscaled.
bool is_of_ordinary_size(double largest, Precision precision) {
  const double least = is_double(precision) ? DBL_MIN / DBL_EPSILON : FLT_MIN / FLT_EPSILON;
  return largest >= least && largest <= 1 / least;
}

bool needs_scaling(const Factorization& task, CopyPool& pool) {
  const double in_b = column_sizes(task.b, pool).largest;
  return !is_of_ordinary_size(column_sizes(task.a, pool).largest, task.precision()) ||
         (in_b != 0 && !is_of_ordinary_size(in_b, task.precision()));
}

}  // namespace

ColumnSizes column_sizes(const HostMatrix& matrix, CopyPool& pool) {
  const HostMatrix stored = matrix.as_stored();
  const auto largest_of = is_double(stored.precision) ? largest_in<double> : largest_in<float>;
  std::vector<std::atomic<double>> columns(static_cast<std::size_t>(stored.cols));
  pool.run(CopyPool::pieces_of(stored), [&](const Block& piece) {
    for (Index col = piece.cols.begin; col < piece.cols.end(); ++col) {
      const double own = largest_of(stored.block({piece.rows, {col, 1}}));
      std::atomic<double>& whole = columns.data()[col];
      for (double seen = whole; own > seen && !whole.compare_exchange_weak(seen, own);) {
      }
    }
  });
  ColumnSizes sizes;
  for (const double size : columns) {
    sizes.largest = std::max(sizes.largest, size);
    if (size > 0) sizes.least = std::min(sizes.least, size);
  }
  return sizes;
}

// The reduction and the merges drop what is this far below the largest. That is within LAPACK's error bounds, but
// its routines keep blocks of such different sizes apart, and programs count on it.
const char* objection_to_input(const Spectrum& task, const ColumnSizes& sizes, Route mode) {
  if (std::isinf(sizes.largest)) return "the input has NaN or infinity";
  if (mode == Route::gpu) return nullptr;
  const double widest_ratio = is_double(task.precision()) ? 0x1p80 : 0x1p52;
  return sizes.largest / widest_ratio > sizes.least ? "the columns differ too much in size" : nullptr;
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
