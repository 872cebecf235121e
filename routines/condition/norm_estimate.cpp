#include "routines/condition/norm_estimate.h"

#include <algorithm>
#include <utility>

namespace blastoff::condition {
namespace {

constexpr int kMostColumns = 4;

// The gradient of the 1-norm at x.
Vector signs_of(Vector x, Precision precision) {
  const double least = is_complex(precision) ? least_normal(precision) : 0;
  for (Scalar& element : x) element = std::abs(element) > least ? element / std::abs(element) : 1;
  return x;
}

std::size_t first_largest(const Vector& x) {
  const auto largest = std::ranges::max_element(x, {}, [](Scalar element) { return std::abs(element); });
  return static_cast<std::size_t>(largest - x.begin());
}

// Climbs from column to column of M, each time to the one at which the gradient points. `y` is the first product.
NormEstimate climb(Vector y, Precision precision, const Multiply& multiply) {
  double estimate = one_norm(y);
  std::size_t column = 0;
  for (int tried = 0; tried < kMostColumns; ++tried) {
    // z = M^H sign(y)
    const Vector signs = signs_of(y, precision);
    Vector z = signs;
    multiply(z, true);
    const std::size_t steepest = first_largest(z);
    const double slope_here = is_complex(precision) ? std::abs(z[column]) : z[column].real();
    if (tried > 0 && slope_here == std::abs(z[steepest])) break;

    // y = M(:, column)
    column = steepest;
    std::ranges::fill(y, 0);
    y[column] = 1;
    multiply(y, false);
    const double previous = std::exchange(estimate, one_norm(y));
    if (estimate <= previous || (!is_complex(precision) && signs_of(y, precision) == signs)) break;
  }
  return {estimate, std::move(y)};
}

}  // namespace

double one_norm(const Vector& x) {
  double sum = 0;
  for (const Scalar element : x) sum += std::abs(element);
  return sum;
}

NormEstimate estimate_one_norm(Precision precision, Index order, const Multiply& multiply) {
  const auto length = static_cast<double>(order);

  // 1. Start from the mean of M's columns.
  Vector x(static_cast<std::size_t>(order), 1 / length);
  multiply(x, false);
  if (order == 1) return {one_norm(x), x};

  // 2. Look for the column of the largest norm.
  const NormEstimate climbed = climb(x, precision, multiply);

  // 3. A vector that alternates and grows catches the matrices that mislead the climb. Its own norm is 3 n / 2.
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (length - 1));
  multiply(x, false);
  const NormEstimate alternating{one_norm(x) / (1.5 * length), x};
  return alternating.norm > climbed.norm ? alternating : climbed;
}

}  // namespace blastoff::condition
