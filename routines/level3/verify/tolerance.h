// How far rounding can move the checksum of a right result. The bounds are worst cases, not estimates.
#pragma once

#include <stdexcept>

#include "core/declined.h"
#include "routines/level3/verify/checksums.h"

namespace blastoff {

struct WrongResult : std::runtime_error {
  WrongResult() : std::runtime_error("a result is wrong") {}
};

// With NaN, infinities or sums near overflow, a right result can be anything.
struct UncheckableResult : Declined {
  UncheckableResult() : Declined("NaN, infinity or overflow prevents verification") {}
};

// How the device computes an element.
struct Arithmetic {
  Precision stored;
  Precision summed;  // In the multiply kernel.
  Index stores;      // At most this many of an element's additions are made in the stored precision.

  // For a Summer. An error from underflow is at most one rounding error of this, even after `factor`.
  double least_magnitude(Scalar factor) const;
  // Whether nothing that is made of terms of this size can overflow.
  bool is_in_range(double size) const;
};

class Tolerance {
 public:
  // For checksums over `rows` elements of `depth` terms each, scaled by `factor`.
  Tolerance(const Arithmetic& arithmetic, Index rows, Index depth, Scalar factor);

  bool can_judge(double size) const { return arithmetic_.is_in_range(size * (1 + relative_)); }
  bool allows(Scalar difference, double size) const {
    return magnitude(difference) <= relative_ * size + absolute_;
  }

 private:
  Arithmetic arithmetic_;
  double relative_;
  double absolute_;
};

}  // namespace blastoff
