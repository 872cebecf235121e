// How many CPUs a process may keep busy without crowding the other ranks on its host.
#pragma once

#include <filesystem>
#include <istream>

#include "host/launcher.h"

namespace blastoff {

// A rank that is bound to CPUs of its own gets them all. A rank that is unbound, or bound to a socket with others,
// gets an even part of the job's CPUs.
int cpu_share(Index own_cpus, Index job_cpus, Index local_ranks);
int cpu_share(const Placement& placement);

// The CPUs that the quotas of a process's control groups pay for, rounded up. `membership` is the text of its
// /proc/PID/cgroup, and `root` is where the groups are mounted.
int cpu_quota(std::istream& membership, const std::filesystem::path& root);

// The number of CPUs in the process's affinity mask, or its quota if that is less.
int process_cpu_count();

}  // namespace blastoff
