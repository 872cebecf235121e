#pragma once

#include "core/update.h"

namespace blastoff {

struct Part {
  std::size_t worker;  // The position of its weight.
  double share;        // The part's fraction of the work.
  Level3Task task;
};

// Cuts the output into parts that may run at the same time, with work in proportion to the weights. A worker whose
// part would be thin gets none. At least one weight is positive.
std::vector<Part> split_task(const Level3Task& task, const std::vector<double>& weights);

}  // namespace blastoff
