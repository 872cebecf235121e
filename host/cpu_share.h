// How many CPUs a process may keep busy without crowding the other ranks on its host.
#pragma once

#include <cmath>
#include <filesystem>
#include <istream>
#include <limits>

#include "host/launcher.h"

namespace blastoff {

// A rank that is bound to CPUs of its own gets them all. A rank that is unbound, or bound to a socket with others,
// gets an even part of the job's CPUs.
int cpu_share(Index own_cpus, Index job_cpus, Index local_ranks);
int cpu_share(const Placement& placement);

struct CpuQuota {
  double cpus = std::numeric_limits<int>::max();
  std::filesystem::path group{};  // The folder of the control group that sets it. Empty if none does.

  int whole_cpus() const { return static_cast<int>(std::ceil(cpus)); }
};

// The least quota among a process's control groups. `membership` is the text of its /proc/PID/cgroup, and `root` is
// where the groups are mounted.
CpuQuota cpu_quota(std::istream& membership, const std::filesystem::path& root);
CpuQuota process_cpu_quota();

// The number of CPUs in the process's affinity mask, or its quota if that is less.
int process_cpu_count();
// The same for the parent, if that is more. A pool may bind each of its workers to one CPU.
int family_cpu_count();

}  // namespace blastoff
