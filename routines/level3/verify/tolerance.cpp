#include "routines/level3/verify/tolerance.h"

#include <cfloat>
#include <cmath>

namespace blastoff {
namespace {

// Covers the scaling, and a complex reciprocal and product made with a division that is 2.5 ulp out.
constexpr Index kOtherRoundings = 16;
// Leaves room for the sums inside a complex division.
constexpr double kHeadroom = 16;

}  // namespace

double Arithmetic::least_magnitude(Scalar factor) const {
  return least_normal(stored) / std::min(1.0, magnitude(factor));
}

bool Arithmetic::is_in_range(double size) const {
  return size < (is_double(stored) ? DBL_MAX : FLT_MAX) / kHeadroom;
}

// In any order of summation, a term that goes through n roundings of u is out by a factor of at most exp(n u).
Tolerance::Tolerance(const Arithmetic& arithmetic, Index rows, Index depth, Scalar factor)
    : arithmetic_(arithmetic) {
  const Index reals = reals_per_element(arithmetic.stored);
  const auto roundings = [&](Index count, Precision precision) {
    return static_cast<double>(reals * count) * epsilon(precision);
  };
  const double on_device =
      roundings(depth, arithmetic.summed) + roundings(arithmetic.stores + kOtherRoundings, arithmetic.stored);
  const double on_host = roundings(2 * rows + depth + kOtherRoundings, Precision::d);
  relative_ = std::expm1(on_device + on_host);

  // Every real product, here or there, may underflow and lose the least subnormal, under a weight of up to 2.
  const double products =
      static_cast<double>(2 * reals * reals * (depth + kOtherRoundings)) * static_cast<double>(rows);
  const double least_subnormal = least_normal(arithmetic.stored) * epsilon(arithmetic.stored);
  absolute_ = 2 * products * least_subnormal * std::max(1.0, magnitude(factor)) * (1 + relative_);
}

}  // namespace blastoff
