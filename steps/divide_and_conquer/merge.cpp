#include "steps/divide_and_conquer/merge.h"

#include <cfloat>
#include <cmath>
#include <numeric>

namespace blastoff {
namespace {

constexpr double kFloor = SecularEquation::kLeastInput;
// Before normalising, a vector's elements may be as large as 1 / kFloor^3, and their squares would overflow.
constexpr double kShrink = 0x1p-300;

double largest_of(const std::vector<double>& numbers) {
  return std::abs(std::ranges::max(numbers, {}, [](double number) { return std::abs(number); }));
}

}  // namespace

Merge::Merge(std::vector<double> values, std::vector<double> z, Index null_column, const ShareOut& share_out)
    : null_column_(null_column) {
  // Scaling is by an even power of two, since an eigenproblem's z goes as the root of its values.
  const double largest_z = largest_of(z);
  const double largest = std::max(largest_of(values), is_svd() ? largest_z : largest_z * largest_z);
  const int exponent = largest > 0 ? std::ilogb(largest) / 2 * 2 : 0;
  for (double& weight : z) weight = std::ldexp(weight, is_svd() ? -exponent : -exponent / 2);

  const Index last = std::ssize(z) - 1;
  if (is_svd()) rotate(z, null_column, last, true);
  deflate(values, z, exponent);

  std::vector<double> poles;
  std::vector<double> weights;
  for (const Index i : kept_) {
    poles.push_back(std::ldexp(values.data()[i], -exponent));
    weights.push_back(z.data()[i]);
  }
  // The pole at zero cannot be deflated. If its weight is next to nothing, so is the least singular value.
  const double null_weight = is_svd() ? std::abs(weights.front()) : 1;
  if (null_weight < kFloor) weights.front() = std::copysign(kFloor, weights.front());
  equation_ = SecularEquation(std::move(poles), std::move(weights), is_svd(), share_out);

  for (Index root = 0; root < equation_.size(); ++root) {
    const bool is_null_weight = is_svd() && root == 0 && (null_weight < kFloor || equation_.size() == 1);
    results_.push_back({std::ldexp(is_null_weight ? null_weight : equation_.value(root), exponent), true, root});
  }
  std::ranges::stable_sort(results_, {},
                           [this](const Result& result) { return is_svd() ? -result.value : result.value; });
  if (is_svd()) results_.push_back({0, false, last});
}

void Merge::rotate(std::vector<double>& z, Index kept, Index dropped, bool is_right_only) {
  double& own = z.data()[kept];
  const double other = z.data()[dropped];
  z.data()[dropped] = 0;
  if (other == 0) return;
  // A subnormal length would have too few digits for an orthogonal rotation.
  const double larger = std::max(std::abs(own), std::abs(other));
  const double length = std::hypot(own / larger, other / larger);
  rotations_.push_back({kept, dropped, own / larger / length, other / larger / length, is_right_only});
  own = larger * length;
}

// A basis vector deflates if its weight is negligible, or can be rotated into a vector of the same value. The tests
// are relative to each value, and not to the largest as in LAPACK, so that small values keep their digits.
void Merge::deflate(const std::vector<double>& values, std::vector<double>& z, int exponent) {
  std::vector<Index> order(values.size() - (is_svd() ? 1 : 0));
  std::iota(order.begin(), order.end(), 0);
  if (is_svd()) {
    std::erase(order, null_column_);
    kept_.push_back(null_column_);
  }
  std::ranges::stable_sort(order, {}, [&](Index i) { return values.data()[i]; });
  const auto scaled = [&](Index i) { return std::ldexp(values.data()[i], -exponent); };
  const auto set_aside = [&](Index i) { results_.push_back({values.data()[i], false, i}); };

  for (const Index i : order) {
    const double weight = std::abs(z.data()[i]);
    const double rounding = DBL_EPSILON / 2 * std::abs(scaled(i));
    const double negligible_weight = is_svd() ? rounding : DBL_EPSILON / 2 * std::sqrt(std::abs(scaled(i)));
    if (weight <= std::max(kFloor, negligible_weight)) {
      set_aside(i);
    } else if (is_svd() && scaled(i) <= 2 * kFloor) {
      rotate(z, null_column_, i, true);
      set_aside(i);
    } else if (!kept_.empty() && scaled(i) - scaled(kept_.back()) <= std::max(kFloor, 2 * rounding)) {
      rotate(z, i, kept_.back(), false);
      set_aside(kept_.back());
      kept_.back() = i;
    } else {
      kept_.push_back(i);
    }
  }
}

std::vector<double> Merge::values() const {
  std::vector<double> values(results_.size());
  std::ranges::transform(results_, values.begin(), &Result::value);
  return values;
}

void Merge::vector(Side side, Index number, double* elements, double* scratch) const {
  const Result& result = results_.data()[number];
  std::fill_n(elements, results_.size(), 0.0);
  if (result.is_root) {
    const Index size = equation_.size();
    equation_.vector(result.index, scratch);
    if (side == Side::left) {  // u = (-1, pole(i) * v(i) for i > 0)
      for (Index i = 1; i < size; ++i) scratch[i] *= equation_.pole(i);
      scratch[0] = -1;
    }
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (Index i = 0; i < size; ++i) squares += (kShrink * scratch[i]) * (kShrink * scratch[i]);
    // With this sign, a diagonal matrix has the identity for its left vectors, as in LAPACK.
    const double factor = (is_svd() ? -kShrink : kShrink) * result.sign / std::sqrt(squares);
    for (Index i = 0; i < size; ++i) elements[kept_.data()[i]] = factor * scratch[i];
  } else {
    elements[result.index] = result.sign;
  }

  for (std::size_t i = rotations_.size(); i-- > 0;) {
    const auto& [kept, dropped, cosine, sine, is_right_only] = rotations_[i];
    if (is_right_only && side == Side::left) continue;
    const double own = elements[kept];
    elements[kept] = cosine * own - sine * elements[dropped];
    elements[dropped] = sine * own + cosine * elements[dropped];
  }
}

}  // namespace blastoff
