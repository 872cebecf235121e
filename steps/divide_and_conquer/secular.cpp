#include "steps/divide_and_conquer/secular.h"

#include <cfloat>
#include <cmath>
#include <numeric>

namespace blastoff {
namespace {

// No root is nearer to a pole, given the limits on weights and gaps.
constexpr double kLeastOffset = 0x1p-900;
// After this many steps every other step halves the bracket, so the search always ends.
constexpr int kFreeSteps = 8;

// The offsets that a root may still have. Both ends have the same sign.
struct Bracket {
  double low;
  double high;

  bool contains(double offset) const { return low < offset && offset < high; }
  // The geometric mean while the ends are far apart, and otherwise the arithmetic mean.
  double middle() const {
    const double ratio = high / low;
    if (ratio > 0.25 && ratio < 4) return (low + high) / 2;
    return std::copysign(std::sqrt(std::abs(low)) * std::sqrt(std::abs(high)), low);
  }
};

// The root of constant - near / x + far / (span - x) that is in the bracket, if either root is.
double root_of_model(double constant, double near, double far, double span, const Bracket& bracket) {
  const double linear = constant * span + near + far;
  const double discriminant = std::abs(linear * linear - 4 * constant * near * span);
  const double half_sum = (linear + std::copysign(std::sqrt(discriminant), linear)) / 2;
  const double smaller = near * span / half_sum;
  return bracket.contains(smaller) ? smaller : half_sum / constant;
}

}  // namespace

SecularEquation::SecularEquation(std::vector<double> poles, std::vector<double> weights, bool in_squares,
                                 const ShareOut& share_out)
    : poles_(std::move(poles)),
      weights_(std::move(weights)),
      squares_(in_squares ? 1 : 0),
      origins_(poles_.size()),
      offsets_(poles_.size()) {
  share_out(size(), [this](Range roots) {
    for (Index root = roots.begin; root < roots.end(); ++root) find_root(root);
  });
  share_out(size(), [this](Range some) {
    for (Index i = some.begin; i < some.end(); ++i) fit_weight(i);
  });
}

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

// Each step solves a model with two poles: the origin and the pole at the root's other side. The poles behind the
// origin are lumped with either pole (Li's fixed-weight method and middle way), whichever has been working.
void SecularEquation::find_root(Index root) {
  const bool is_last = root + 1 == size();
  // The last root is at most |weights|^2 above its pole. The search for any other starts midway between two poles.
  double offset = is_last ? std::inner_product(weights_.begin(), weights_.end(), weights_.begin(), 0.0)
                          : gap(pole(root + 1), pole(root)) / 2;
  const bool from_above = !is_last && 1 + terms({0, size()}, pole(root), offset).sum < 0;
  if (from_above) offset = -offset;
  const Index nearest = from_above ? root + 1 : root;
  const double origin = pole(nearest);
  const double origin_weight_squared = weights_.data()[nearest] * weights_.data()[nearest];
  const double span = is_last ? gap(pole(std::max<Index>(0, nearest - 1)), origin) : 2 * offset;
  Bracket bracket = from_above ? Bracket{offset, -kLeastOffset} : Bracket{kLeastOffset, offset};

  bool lumps_with_origin = false;
  double last_residual = DBL_MAX;
  for (int step = 0; size() > 1; ++step) {
    const Terms below = terms({0, nearest}, origin, offset);
    const Terms above = terms(Range::between(nearest + 1, size()), origin, offset);
    const double rest = 1 + below.sum + above.sum;
    const double residual = rest - origin_weight_squared / offset;
    const double noise = DBL_EPSILON * (1 - below.sum + above.sum + origin_weight_squared / std::abs(offset));
    if (std::abs(residual) <= noise) break;
    double& bound = residual < 0 ? bracket.low : bracket.high;
    bound = offset;
    if (std::abs(residual) > last_residual / 10) lumps_with_origin = !lumps_with_origin;
    last_residual = std::abs(residual);

    const double behind = lumps_with_origin && !is_last ? (from_above ? above : below).slope : 0;
    const double ahead = behind > 0 ? (from_above ? below : above).slope : below.slope + above.slope;
    const double distance = span - offset;
    double next =
        root_of_model(rest + offset * behind - distance * ahead, origin_weight_squared + offset * offset * behind,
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

// Replaces a weight by the weight for which the computed roots are exact, which makes the vectors orthogonal (Gu
// and Eisenstat): weight(i)^2 = product over j of (root(j) - pole(i)) / product over j != i of (pole(j) - pole(i)).
// Each ratio is at most 1, so the product falls steadily to its final value.
void SecularEquation::fit_weight(Index i) {
  const double* pole = poles_.data();
  const double* origin = origins_.data();
  const double* offset = offsets_.data();
  const Index last = size() - 1;
  const double own = pole[i];
  double product = offset[last] - gap(own, origin[last]);
#pragma omp simd reduction(* : product)
  for (Index j = 0; j < i; ++j) product *= (gap(own, origin[j]) - offset[j]) / gap(own, pole[j]);
#pragma omp simd reduction(* : product)
  for (Index j = i; j < last; ++j) product *= (gap(own, origin[j]) - offset[j]) / gap(own, pole[j + 1]);
  weights_.data()[i] = std::copysign(std::sqrt(std::abs(product)), weights_.data()[i]);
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
