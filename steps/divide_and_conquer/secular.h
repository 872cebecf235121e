#pragma once

#include <vector>

#include "core/range.h"

namespace blastoff {

// 1 + sum of weight^2 / (pole - x) = 0, whose roots are the eigenvalues of a diagonal matrix plus one of rank one.
// For singular values, the poles and x count as their squares.
//
// A root is held as its offset from the nearer pole. Its distance to every pole is then accurate to the last
// digits, however close they are.
class SecularEquation {
 public:
  // The least weight, and the least gap between poles. Fourth powers of it must stay in range.
  static constexpr double kLeastInput = 0x1p-200;

  SecularEquation() = default;
  // The poles ascend strictly. They and the weights are at most about one.
  SecularEquation(std::vector<double> poles, std::vector<double> weights, bool in_squares);

  Index size() const { return std::ssize(poles_); }
  double pole(Index i) const { return poles_.data()[i]; }

  // First this, for every root, and then the next, for every pole. Different ranges may be done at the same time.
  void find_roots(Range roots);
  // Changes weights to those for which the roots are exact. That makes the vectors orthogonal (Gu and Eisenstat).
  void fit_weights(Range poles);

  double value(Index root) const;
  // An eigenvector, or a right singular vector, of any length.
  void vector(Index root, double* elements) const;

 private:
  struct Terms {
    double sum = 0;
    double slope = 0;
  };

  double gap(double to, double from) const { return (to - from) * (squares_ * (to + from) + (1 - squares_)); }
  Terms terms(Range poles, double origin, double offset) const;
  void find_root(Index root);

  std::vector<double> poles_;
  std::vector<double> weights_;
  double squares_ = 0;  // One or zero, so that the loops have no branch.
  std::vector<double> origins_;
  std::vector<double> offsets_;
};

}  // namespace blastoff
