#pragma once

#include <functional>
#include <vector>

#include "core/range.h"

namespace blastoff {

// Calls `work` on parts of [0, count), possibly at the same time.
using ShareOut = std::function<void(Index count, const std::function<void(Range)>& work)>;

// 1 + sum of weight^2 / (pole - lambda) = 0, whose roots are the eigenvalues of diag(poles) + weights weights^T.
// For singular values, the poles and lambda count as their squares.
//
// A root is held as its offset from the nearer pole. Its distance to every pole is then accurate to the last
// digits, however close the poles are.
class SecularEquation {
 public:
  // The least weight, and the least gap between poles. Its fourth power must stay in range.
  static constexpr double kLeastInput = 0x1p-200;

  SecularEquation() = default;
  // Solves the equation. The poles must ascend strictly, and the poles and weights must be at most about 1.
  SecularEquation(std::vector<double> poles, std::vector<double> weights, bool in_squares,
                  const ShareOut& share_out);

  Index size() const { return std::ssize(poles_); }
  double pole(Index i) const { return poles_.data()[i]; }

  double value(Index root) const;
  // An eigenvector, or a right singular vector, not normalised.
  void vector(Index root, double* elements) const;

 private:
  struct Terms {
    double sum = 0;
    double slope = 0;
  };

  // to - from, or to^2 - from^2
  double gap(double to, double from) const { return (to - from) * (squares_ * (to + from) + (1 - squares_)); }
  Terms terms(Range poles, double origin, double offset) const;
  void find_root(Index root);
  void fit_weight(Index i);

  std::vector<double> poles_;
  std::vector<double> weights_;
  double squares_ = 0;  // 1 if `in_squares` and otherwise 0, so that the loops have no branch.
  std::vector<double> origins_;
  std::vector<double> offsets_;
};

}  // namespace blastoff
