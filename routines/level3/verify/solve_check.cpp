#include "routines/level3/verify/solve_check.h"

#include <cmath>

namespace blastoff {
namespace {

template <class Sums>
auto part_of(Sums& sums, Range range) {
  return std::span(sums).subspan(static_cast<std::size_t>(range.begin), static_cast<std::size_t>(range.size));
}

}  // namespace

void SolveCheck::require(const Block& block, const HostMatrix& x) {
  // A complex division can overflow inside and give a finite quotient, as it does in reference BLAS.
  for (Index row = block.rows.begin; row < block.rows.end(); ++row) {
    if (!arithmetic_.is_in_range(magnitude(element_of(solve_.a, row, row)))) throw UncheckableResult();
  }
  const bool transposed = solve_.b.transposed;
  const Checksums weights = random_weights(transposed ? block.cols : block.rows);
  const Checksums got = transposed ? weigh_columns(block, x, weights) : weigh_rows(block, x, weights);
  const Checksums unscaled = summer_.times(weights, solve_.b.block(block).as_stored());

  const Tolerance tolerance(arithmetic_, std::ssize(weights), rows_up_to(block.rows).size, solve_.alpha);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double size = got[i].size + magnitude(solve_.alpha) * unscaled[i].size;
    if (!tolerance.can_judge(size)) {
      if (has_groundless_overflow(block, x)) throw WrongResult();
      throw UncheckableResult();
    }
    if (!tolerance.allows(got[i].value - solve_.alpha * unscaled[i].value, size)) throw WrongResult();
  }
}

Checksums SolveCheck::weigh_rows(const Block& block, const HostMatrix& x, const Checksums& weights) {
  if (block.rows.begin != rows_of_a_.begin || block.rows.size != rows_of_a_.size) {
    rows_of_a_ = block.rows;
    weighted_a_ = summer_.times(weights, solve_.a.row_block(block.rows));
  }
  const Range before = solve_.rows_before(block.rows);
  Checksums sums = summer_.times(part_of(weighted_a_, block.rows), x);
  summer_.add(part_of(weighted_a_, before), solve_.b.block({before, block.cols}), sums);
  return sums;
}

Checksums SolveCheck::weigh_columns(const Block& block, const HostMatrix& x, const Checksums& weights) {
  Checksums& weighted_x = weighted_x_[block.cols.begin];
  weighted_x.resize(static_cast<std::size_t>(solve_.order()));
  summer_.add(weights, x.transpose(), part_of(weighted_x, block.rows));
  const Range solved = rows_up_to(block.rows);
  Checksums sums = summer_.times(part_of(weighted_x, solved), solve_.a.block({block.rows, solved}).transpose());
  if (solved.size == solve_.order()) weighted_x_.erase(block.cols.begin);
  return sums;
}

Range SolveCheck::rows_up_to(Range rows) const {
  return solve_.rows_at({0, solve_.rows_before(rows).size + rows.size});
}

// A solution may well overflow. Whether it had to shows at the first element that did, from the finite ones before.
bool SolveCheck::has_groundless_overflow(const Block& block, const HostMatrix& x) const {
  const Index first_step = solve_.rows_before(block.rows).size;
  const auto row_at = [&](Index step) { return solve_.rows_at({step, 1}).begin; };
  for (Index col = block.cols.begin; col < block.cols.end(); ++col) {
    const auto solution_at = [&](Index step) {
      if (step < first_step) return element_of(solve_.b, row_at(step), col);
      return element_of(x, row_at(step) - block.rows.begin, col - block.cols.begin);
    };
    for (Index step = first_step; step < first_step + block.rows.size; ++step) {
      if (std::isfinite(magnitude(solution_at(step)))) continue;
      const Index row = row_at(step);
      double size = magnitude(solve_.alpha) * magnitude(element_of(solve_.b, row, col));
      for (Index earlier = 0; earlier < step; ++earlier) {
        size += magnitude(element_of(solve_.a, row, row_at(earlier))) * magnitude(solution_at(earlier));
      }
      const Tolerance tolerance(arithmetic_, 1, step, solve_.alpha);
      return tolerance.can_judge(size) && tolerance.can_judge(size / magnitude(element_of(solve_.a, row, row)));
    }
  }
  return false;
}

}  // namespace blastoff
