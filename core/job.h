#pragma once

#include <variant>
#include <vector>

#include "core/update.h"
#include "core/vector_job.h"

namespace blastoff {

using Batches = std::vector<Batch>;
using Task = std::variant<Update, Solve, Batches, VectorJob>;

struct Cost {
  double work = 0;      // Multiply-adds. Zero if there is nothing for a device to do.
  double elements = 0;  // That must cross the link. Only counted for level 3.
};

// A call as a device would run it.
struct Job {
  Task task{};
  Cost cost{};
  const char* cpu_only = nullptr;  // If set, why no device can take it.
};

Job to_job(const Call& call);

}  // namespace blastoff
