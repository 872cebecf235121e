#include "routines/indefinite/factors.h"

#include <cmath>

#include "host/magnitudes.h"

namespace blastoff::indefinite {
namespace {

// An upper triangle is eliminated from its last column. This maps a step to its column, and a column to its step.
Index in_turn(const HostMatrix& a, Index i) { return a.lower ? i : a.rows - 1 - i; }

// NaN counts as infinite. The imaginary parts of a Hermitian diagonal are not read.
double size_at(const HostMatrix& a, Index row, Index col) { return largest_size(a.block({{row, 1}, {col, 1}})); }

}  // namespace

Form form_of(const Arguments& args) { return args.routine().name[1] == 'h' ? Form::hermitian : Form::symmetric; }

DeviceMatrix acquire_finite_triangle(Run& run, const Operand& a) {
  for (Index i = 0; i < a.host.rows; ++i) {
    if (std::isinf(size_at(a.host, i, i))) throw Declined(kNotFinite);
  }
  // The scan of a unit triangle leaves out the diagonal.
  return acquire_finite(run, a, a.host.with_form(Form::unit_triangular, a.host.lower));
}

std::vector<PivotLink> links_of(const HostMatrix& factors, Integers pivots) {
  const Index order = factors.rows;
  std::vector<PivotLink> links;
  const auto add = [&](Index mate, Index rival) {
    links.push_back({static_cast<std::int32_t>(mate), static_cast<std::int32_t>(rival)});
  };
  for (Index step = 0; step < order; step = std::ssize(links)) {
    // Both columns of a block of order 2 have the same negative pivot.
    const Index pivot = pivots[in_turn(factors, step)];
    const Index mate = pivot < 0 ? step + 1 : step;
    const Index rival = pivot >= -order && pivot <= order ? in_turn(factors, std::abs(pivot) - 1) : order;
    if (rival < mate || rival >= order || pivots[in_turn(factors, mate)] != pivot)
      throw Declined("a pivot is out of range");
    add(mate, rival);
    if (mate != step) add(step, step);
  }
  return links;
}

bool is_singular(const HostMatrix& factors, Integers pivots) {
  for (Index i = 0; i < factors.rows; ++i) {
    if (pivots[i] > 0 && size_at(factors, i, i) == 0) return true;
  }
  return false;
}

bool has_finite_blocks(const HostMatrix& factors, Integers pivots) {
  const std::vector<PivotLink> links = links_of(factors, pivots);
  for (Index step = 0; step < factors.rows; ++step) {
    const Index col = in_turn(factors, step);
    const Index last_row = in_turn(factors, std::max<Index>(step, links.data()[step].mate));
    if (std::isinf(size_at(factors, col, col)) || std::isinf(size_at(factors, last_row, col))) return false;
  }
  return true;
}

void fill_trial_factors(const HostMatrix& factors, Integers pivots) {
  fill_near_identity(factors);
  for (Index i = 0; i < factors.rows; ++i) pivots.set(i, i + 1);
}

}  // namespace blastoff::indefinite
