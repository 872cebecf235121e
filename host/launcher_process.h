// What a rank's variables do not say, read from the process that launched it: mpirun, or its daemon on this host.
#pragma once

#include <sys/types.h>

#include "host/launcher.h"

namespace blastoff {

// For a placement with a `rank_variable`.
pid_t launcher_process(const Placement& placement);

// Hydra's -gpus-per-proc. Zero without it.
Index gpus_for_each_rank(const Placement& placement);

}  // namespace blastoff
