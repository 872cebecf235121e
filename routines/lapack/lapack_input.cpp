#include "routines/lapack/lapack_input.h"

#include <cfloat>
#include <cmath>

namespace blastoff {
namespace {

// The range in which gels leaves a matrix unscaled.
bool is_of_ordinary_size(double largest, Precision precision) {
  const double least = is_double(precision) ? DBL_MIN / DBL_EPSILON : FLT_MIN / FLT_EPSILON;
  return largest >= least && largest <= 1 / least;
}

bool needs_scaling(const Factorization& task, CopyPool& pool) {
  const double in_b = line_sizes(task.b, pool).largest;
  return !is_of_ordinary_size(line_sizes(task.a, pool).largest, task.precision()) ||
         (in_b != 0 && !is_of_ordinary_size(in_b, task.precision()));
}

}  // namespace

// Bisection finds values over nearly the whole range of a double. Divide and conquer needs more room, so it tells
// the vectors of small values apart over a narrower range. The caller's LAPACK may do better.
bool is_too_badly_scaled(const Spectrum& task, const LineSizes& sizes, double disorder) {
  const double widest_range = task.has_vectors() ? 0x1p150 : 0x1p900;
  // Both a row's scale and a column's can make an element small.
  if (range_of(sizes.rows) * range_of(sizes.cols) > widest_range) return true;
  // Out of order, small values keep the digits that rounding happens to leave, and LAPACK may be the luckier.
  constexpr double kMostDisorder = 0x1p12;
  return disorder > kMostDisorder;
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
