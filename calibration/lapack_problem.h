#pragma once

#include "core/factorization.h"
#include "core/trial.h"

namespace blastoff {

// The arrays of a LAPACK trial. A call destroys its input, so each gets it anew.
class LapackProblem {
 public:
  explicit LapackProblem(const Trial& trial);

  // Its integers are 64-bit.
  Call fresh_call();

 private:
  std::vector<Scalar> memory_;
  std::vector<Index> pivots_;
  Index info_ = 0;
  Call call_;
  Factorization task_;
};

}  // namespace blastoff
