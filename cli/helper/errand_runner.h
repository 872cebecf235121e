// What the helper's workers do.
#pragma once

#include "prepare/errands.h"

namespace blastoff {

// Each returns a worker's exit status.

// Does every errand to compile, those that come meanwhile included. A failure is written to the queue.
int compile_errands(const Settings& settings, const ErrandQueue& queue);
// It fails if the errand should be tried again, because the machine was busy.
int measure_errand(const Settings& settings, const Errand& errand);

}  // namespace blastoff
