#include "steps/divide_and_conquer/secular.h"

#include <cfloat>
#include <cmath>
#include <numeric>

namespace blastoff {
namespace {

// No root is nearer to a pole, given the limits on weights and gaps.
constexpr double kLeastOffset = 0x1p-900;
// From then on every other step halves the bracket, so the search always ends.
constexpr int kFreeSteps = 8;

// The offsets that a root may still have. They have one sign.
struct Bracket {
  double low;
  double high;

  bool contains(double offset) const { return low < offset && offset < high; }
  // Of the exponents, while those are far apart.
  double middle() const {
    const double ratio = high / low;
    if (ratio > 0.25 && ratio < 4) return (low + high) / 2;
    return std::copysign(std::sqrt(std::abs(low)) * std::sqrt(std::abs(high)), low);
  }
};

// The root of constant - near / x + far / (span - x) that is in the bracket, if either is.
double root_of_model(double constant, double near, double far, double span, const Bracket& bracket) {
  const double linear = constant * span + near + far;
  const double discriminant = std::abs(linear * linear - 4 * constant * near * span);
  const double half_sum = (linear + std::copysign(std::sqrt(discriminant), linear)) / 2;
  const double smaller = near * span / half_sum;
  return bracket.contains(smaller) ? smaller : half_sum / constant;
}

}  // namespace

SecularEquation::SecularEquation(std::vector<double> poles, std::vector<double> weights, bool in_squares)
    : poles_(std::move(poles)),
      weights_(std::move(weights)),
      squares_(in_squares ? 1 : 0),
      origins_(poles_.size()),
      offsets_(poles_.size()) {}

SecularEquation::Terms SecularEquation::terms(Range poles, double origin, double offset) const {
  const double* pole = poles_.data();
  const double* weight = weights_.data();
  const Index end = poles.end();
  double sum = 0;
  double slope = 0;
#pragma omp simd reduction(+ : sum, slope)
  for (Index i = poles.begin; i < end; ++i) {
    const double ratio = weight[i] / (gap(pole[i], origin) - offset);
    sum += weight[i] * ratio;
    slope += ratio * ratio;
  }
  return {sum, slope};
}

void SecularEquation::find_roots(Range roots) {
  for (Index root = roots.begin; root < roots.end(); ++root) find_root(root);
}

// Each step solves a model with two poles: the origin and the one at the root's other side. The poles behind the
// origin are lumped with one or the other (Li's fixed-weight method and middle way), whichever has been working.
void SecularEquation::find_root(Index root) {
  const bool is_last = root + 1 == size();
  const double whole =
      std::inner_product(weights_.begin(), is_last ? weights_.end() : weights_.begin(), weights_.begin(), 0.0);
  double offset = is_last ? whole : gap(pole(root + 1), pole(root)) / 2;
  const bool from_above = !is_last && 1 + terms({0, size()}, pole(root), offset).sum < 0;
  if (from_above) offset = -offset;
  const Index own = from_above ? root + 1 : root;
  const double origin = pole(own);
  const double own_weight = weights_.data()[own] * weights_.data()[own];
  const double span = is_last ? gap(pole(std::max<Index>(0, own - 1)), origin) : 2 * offset;
  Bracket bracket = from_above ? Bracket{offset, -kLeastOffset} : Bracket{kLeastOffset, offset};

  bool lumps_with_origin = false;
  double last_residual = DBL_MAX;
  for (int step = 0; size() > 1; ++step) {
    const Terms below = terms({0, own}, origin, offset);
    const Terms above = terms(Range::between(own + 1, size()), origin, offset);
    const double rest = 1 + below.sum + above.sum;
    const double residual = rest - own_weight / offset;
    const double noise = DBL_EPSILON * (1 - below.sum + above.sum + own_weight / std::abs(offset));
    if (std::abs(residual) <= noise) break;
    (residual < 0 ? bracket.low : bracket.high) = offset;
    if (std::abs(residual) > last_residual / 10) lumps_with_origin = !lumps_with_origin;
    last_residual = std::abs(residual);

    const double behind = lumps_with_origin && !is_last ? (from_above ? above : below).slope : 0;
    const double ahead = behind > 0 ? (from_above ? below : above).slope : below.slope + above.slope;
    const double distance = span - offset;
    double next = root_of_model(rest + offset * behind - distance * ahead, own_weight + offset * offset * behind,
                                distance * distance * ahead, span, bracket);
    if (std::abs(residual) <= 8 * noise) {  // What is left is about the rounding of the sums.
      if (bracket.contains(next)) offset = next;
      break;
    }
    if (!bracket.contains(next) || (step > kFreeSteps && step % 2 == 1)) next = bracket.middle();
    if (!bracket.contains(next)) break;
    offset = next;
  }
  origins_.data()[root] = origin;
  offsets_.data()[root] = offset;
}

// Each ratio is at most one, so the product falls steadily to the weight's square.
void SecularEquation::fit_weights(Range poles) {
  const double* all = poles_.data();
  const double* origin = origins_.data();
  const double* offset = offsets_.data();
  const Index last = size() - 1;
  for (Index i = poles.begin; i < poles.end(); ++i) {
    const double own = all[i];
    double product = offset[last] - gap(own, origin[last]);
#pragma omp simd reduction(* : product)
    for (Index j = 0; j < i; ++j) product *= (gap(own, origin[j]) - offset[j]) / gap(own, all[j]);
#pragma omp simd reduction(* : product)
    for (Index j = i; j < last; ++j) product *= (gap(own, origin[j]) - offset[j]) / gap(own, all[j + 1]);
    weights_.data()[i] = std::copysign(std::sqrt(std::abs(product)), weights_.data()[i]);
  }
}

double SecularEquation::value(Index root) const {
  const double origin = origins_.data()[root];
  const double offset = offsets_.data()[root];
  return origin + (squares_ != 0 ? offset / (origin + std::sqrt(origin * origin + offset)) : offset);
}

void SecularEquation::vector(Index root, double* elements) const {
  const double* pole = poles_.data();
  const double* weight = weights_.data();
  const double origin = origins_.data()[root];
  const double offset = offsets_.data()[root];
  const Index end = size();
#pragma omp simd
  for (Index i = 0; i < end; ++i) elements[i] = weight[i] / (gap(pole[i], origin) - offset);
}

}  // namespace blastoff
