#include "routines/lapack/ordering.h"

#include <cmath>

namespace blastoff {
namespace {

// A line that comes after one this much smaller costs too few digits to be worth leaving LAPACK's order for.
constexpr double kHarmlessRatio = 4;
// How many elements of each line show whether it is dense, and how large it typically is.
constexpr Index kSamples = 32;
// Beside the scales of its row and column, an element this small is as good as zero.
constexpr double kNegligible = 0x1p-24;

// One for each row or column, such that element (i, j) is about row scale i times column scale j.
using Scales = std::vector<double>;

double size_at(const HostMatrix& a, Index row, Index col) {
  if (a.is_structured() && (row > col) != a.lower) std::swap(row, col);
  const Scalar element = load_scalar(a.precision, a.at(row, col));
  const bool is_real = a.is_structured() && row == col;
  return std::max(std::abs(element.real()), is_real ? 0 : std::abs(element.imag()));
}

double scale_at(const Permutation& order, const Scales& scales, Index place) {
  return scales.data()[order.data()[place]];
}

// How many times larger than a line in `places` a later line is, at worst. Zeros lose nothing.
double disorder_of(const Permutation& order, const Scales& scales, Range places) {
  double disorder = 1;
  double largest_later = 0;
  for (Index place = std::ssize(order) - 1; place >= places.begin; --place) {
    const double scale = scale_at(order, scales, place);
    if (place < places.end() && scale > 0) disorder = std::max(disorder, largest_later / scale);
    largest_later = std::max(largest_later, scale);
  }
  return disorder;
}

// Only the first `pivots` places take the top of a reflector, so the order of the rest does not matter.
Permutation largest_first(const Scales& scales, Index pivots) {
  Permutation order = identity_permutation(std::ssize(scales));
  std::ranges::partial_sort(order, order.begin() + pivots, {},
                            [&](std::int32_t i) { return std::pair(-scales.data()[i], i); });
  return order;
}

// A reduction never mixes its first column with another, so a column that is far smaller than the rest is safe
// there. At the end it would gather a little more of the others' rounding errors in each step.
bool move_outlier_to_front(Permutation& order, const Scales& scales, std::int32_t lapacks_first) {
  const Permutation sorted = largest_first(scales, std::ssize(scales));
  const Index last = std::ranges::count_if(scales, [](double scale) { return scale > 0; }) - 1;
  if (last < 2) return false;
  const std::int32_t smallest = sorted.data()[last];
  const double gap = scale_at(sorted, scales, last - 1) / scale_at(sorted, scales, last);
  const double range_of_rest = scale_at(sorted, scales, 0) / scale_at(sorted, scales, last - 1);
  if (gap <= kHarmlessRatio || (smallest != lapacks_first && gap <= range_of_rest * range_of_rest)) return false;
  const auto place = std::ranges::find(order, smallest);
  std::rotate(order.begin(), place, place + 1);
  return true;
}

Permutation order_of_dense_columns(const Permutation& lapacks, const Scales& scales) {
  const Index count = std::ssize(scales);
  Permutation order = largest_first(scales, count);
  if (move_outlier_to_front(order, scales, lapacks.front())) return order;
  return disorder_of(lapacks, scales, {1, count - 1}) > kHarmlessRatio ? order : lapacks;
}

// Whether A is tridiagonal or bidiagonal already, so that the reduction mixes nothing.
bool is_reduced(const HostMatrix& a) {
  for (Index col = 0; col < a.cols; ++col) {
    const Index first_zero_below = a.is_structured() ? a.rows : col + 1;
    const auto is_zero = [&](Range rows) {
      return rows.size <= 0 || largest_size(a.block({rows, {col, 1}}).with_form(Form::general)) == 0;
    };
    const bool reads_below = a.is_structured() && a.lower;
    const Range above = Range::between(0, reads_below ? 0 : col - 1);
    const Range below = Range::between(reads_below ? col + 2 : first_zero_below, a.rows);
    if (!is_zero(above) || !is_zero(below)) return false;
  }
  return true;
}

// The geometric mean of a sample of each row, or nothing if some row is sparse. Rows and columns of zeros do not
// count. A row's largest element would be a poor guide where one column outweighs the rest.
std::optional<Scales> typical_scales(const HostMatrix& a, Scales of_rows, const Scales& of_cols) {
  std::vector<Index> sample;
  for (const Range cols : split(a.cols, divide_up(a.cols, kSamples))) {
    if (of_cols.data()[cols.begin] > 0) sample.push_back(cols.begin);
  }
  for (Index row = 0; row < a.rows; ++row) {
    double& scale = of_rows.data()[row];
    if (scale == 0) continue;
    double exponents = 0;
    Index count = 0;
    for (const Index col : sample) {
      const double relative = size_at(a, row, col) / scale / of_cols.data()[col];
      if (relative < kNegligible) continue;
      exponents += std::logb(relative);
      ++count;
    }
    if (3 * count <= 2 * std::ssize(sample)) return {};
    scale *= std::exp2(exponents / static_cast<double>(count));
  }
  return of_rows;
}

Permutation unless_identity(Permutation order) { return std::ranges::is_sorted(order) ? Permutation{} : order; }

Ordering hermitian_ordering(const HostMatrix& a, const LineSizes& sizes) {
  // The diagonal gives a definite matrix's scales. Another may have zeros there.
  Scales scales;
  for (Index i = 0; i < a.rows; ++i)
    scales.push_back(std::max(std::sqrt(size_at(a, i, i)), sizes.rows.data()[i] / std::sqrt(sizes.largest)));
  // LAPACK reduces an upper triangle from its last column.
  Permutation order = a.lower ? identity_permutation(std::ssize(scales)) : reversal(a.rows);
  if (range_of(scales) <= kHarmlessRatio || is_reduced(a)) return {unless_identity(order), unless_identity(order)};

  if (typical_scales(a, scales, scales)) {
    order = order_of_dense_columns(order, scales);
  } else {
    move_outlier_to_front(order, scales, order.front());
  }
  const double disorder = disorder_of(order, scales, {1, a.rows - 1});
  return {unless_identity(order), unless_identity(order), disorder * disorder};
}

Ordering general_ordering(const HostMatrix& a, const LineSizes& sizes) {
  const Permutation lapacks_rows = identity_permutation(std::ssize(sizes.rows));
  const Permutation lapacks_cols = identity_permutation(std::ssize(sizes.cols));
  const double row_disorder = disorder_of(lapacks_rows, sizes.rows, {0, a.cols});
  const bool cols_are_alike = range_of(sizes.cols) <= kHarmlessRatio;
  if (row_disorder <= kHarmlessRatio && cols_are_alike) return {};
  if (is_reduced(a)) return {};

  Scales col_scales = sizes.cols;
  for (double& scale : col_scales) scale /= sizes.largest;
  const std::optional<Scales> rows = typical_scales(a, sizes.rows, col_scales);
  const std::optional<Scales> cols = typical_scales(a.transpose(), col_scales, sizes.rows);
  if (!rows || !cols) return {{}, {}, row_disorder * disorder_of(lapacks_cols, sizes.cols, {1, a.cols - 1})};

  const bool sorts_rows = std::min(row_disorder, disorder_of(lapacks_rows, *rows, {0, a.cols})) > kHarmlessRatio;
  return {sorts_rows ? largest_first(*rows, a.cols) : Permutation{},
          cols_are_alike ? Permutation{} : unless_identity(order_of_dense_columns(lapacks_cols, *cols))};
}

}  // namespace

Ordering ordering_for(const HostMatrix& a, const LineSizes& sizes) {
  if (sizes.largest == 0) return {};
  return !a.is_structured() ? general_ordering(a, sizes) : hermitian_ordering(a, sizes);
}

}  // namespace blastoff
