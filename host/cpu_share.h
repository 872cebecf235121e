// How many CPUs a process may keep busy without crowding the other ranks on its host.
#pragma once

#include "host/launcher.h"

namespace blastoff {

// A rank that is bound to CPUs of its own gets them all. One that is unbound, or bound to a socket with others,
// gets an even part of the job's.
int cpu_share(Index own_cpus, Index job_cpus, Index local_ranks);
int cpu_share(const Placement& placement);

// In its affinity mask.
int process_cpu_count();

}  // namespace blastoff
