// What a rank's variables do not say, read from the process that launched it: mpirun, or its daemon on this host.
#pragma once

#include <sys/types.h>

#include "host/launcher.h"

namespace blastoff {

// The nearest ancestor that lacks the placement's `rank_variable`, which must be set.
pid_t launcher_process(const Placement& placement);

// The value of Hydra's -gpus-per-proc option, or zero.
Index gpus_for_each_rank(const Placement& placement);

}  // namespace blastoff
