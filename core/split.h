#pragma once

#include "core/job.h"

namespace blastoff {

// Whether it is level 3, whose output has independent parts.
bool can_split(const Task& task);

struct Part {
  std::size_t worker;  // The place of its weight.
  double share;        // Of the work.
  Task task;
};

// Cuts the output into parts that may run at the same time, with work in proportion to the weights. A worker whose
// part would be thin gets none. At least one weight is positive.
std::vector<Part> split_task(const Task& task, const std::vector<double>& weights);

}  // namespace blastoff
