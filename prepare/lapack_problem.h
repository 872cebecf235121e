#pragma once

#include <memory>

#include "core/job.h"
#include "core/trial.h"

namespace blastoff {

// The arrays of a LAPACK trial. A call destroys its input, so each gets it anew.
class LapackProblem {
 public:
  explicit LapackProblem(const Trial& trial);

  // Its integers are 64-bit.
  Call fresh_call();

 private:
  void allocate(Parameter array, Index bytes);

  std::vector<std::unique_ptr<std::byte[]>> arrays_;
  Call call_;
};

}  // namespace blastoff
