#include "algorithms/lapack_input.h"

#include <cmath>

namespace blastoff {
namespace {

// Whether the largest element is in the range in which gels leaves a matrix unscaled.
bool is_of_ordinary_size(const HostMatrix& matrix, CopyPool& pool, bool may_be_zero) {
  std::atomic<bool> has_nonzero = false;
  std::atomic<bool> has_ordinary = false;
  std::atomic<bool> has_huge = false;
  with_element_type(real_part(matrix.precision), [&]<class Real>(Real) {
    if constexpr (!is_complex_type<Real>) {
      constexpr Real kLeast = std::numeric_limits<Real>::min() / std::numeric_limits<Real>::epsilon();
      pool.run(CopyPool::pieces_of(matrix), [&](const Block& piece) {
        std::array<Real, 8> lanes{};  // One maximum would be a chain of dependent instructions.
        for (Index col = piece.cols.begin; col < piece.cols.end(); ++col) {
          const auto* column = reinterpret_cast<const Real*>(matrix.at(piece.rows.begin, col));
          const auto count = static_cast<std::size_t>(piece.rows.size * reals_per_element(matrix.precision));
          for (std::size_t i = 0; i < count; ++i) lanes[i % 8] = std::max(lanes[i % 8], std::abs(column[i]));
        }
        const Real largest = std::ranges::max(lanes);
        if (largest > 0) has_nonzero = true;
        if (largest >= kLeast) has_ordinary = true;
        if (largest > 1 / kLeast) has_huge = true;
      });
    }
  });
  return !has_huge && (has_ordinary || (may_be_zero && !has_nonzero));
}

}  // namespace

const char* objection_to_input(const Factorization& task, CopyPool& pool) {
  // LAPACK then returns at once.
  if (task.needs_regular_input() && task.first_bad_pivot(task.order) != 0) return "the matrix is singular";
  for (Index i = 0; i < task.order && task.factors == Factors::lu && !task.factorizes; ++i) {
    if (task.pivots[i] < 1 || task.pivots[i] > task.order) return "a pivot is out of range";
  }
  if (task.operation == Operation::gels &&
      !(is_of_ordinary_size(task.a, pool, false) && is_of_ordinary_size(task.b, pool, true))) {
    return "the input needs scaling";
  }
  return nullptr;
}

}  // namespace blastoff
