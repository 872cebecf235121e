#include "host/cpu_share.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "host/launcher_process.h"
#include "host/spare_memory.h"

namespace blastoff {
namespace {

// The mask is too small only on a machine with over a thousand CPUs.
int cpu_count_of(pid_t process) {
  cpu_set_t cpus;
  if (sched_getaffinity(process, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

// A group without a quota has "max" in version 2, which reads as 0, and -1 in version 1.
double quota_of_group(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : std::numeric_limits<double>::infinity();
}

}  // namespace

// A line is "number:controllers:path". Version 2 names no controllers, and version 1 mounts each list by its name.
// A container may see its own group as the root, so groups that are missing count for nothing.
CpuQuota cpu_quota(std::istream& membership, const std::filesystem::path& root) {
  CpuQuota least;
  const auto consider = [&](const std::filesystem::path& group) {
    if (const double cpus = quota_of_group(group); cpus < least.cpus) least = {cpus, group};
  };
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(membership, number, ':') && std::getline(membership, controllers, ':') &&
         std::getline(membership, path)) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    std::filesystem::path group = root / controllers;
    consider(group);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      group /= part;
      consider(group);
    }
  }
  return least;
}

CpuQuota process_cpu_quota() {
  const SpareMemory spare;
  std::ifstream membership("/proc/self/cgroup");
  return cpu_quota(membership, "/sys/fs/cgroup");
}

int cpu_share(Index own_cpus, Index job_cpus, Index local_ranks) {
  return static_cast<int>(std::max<Index>(1, std::min(own_cpus, std::max(own_cpus, job_cpus) / local_ranks)));
}

int cpu_share(const Placement& placement) {
  if (placement.known_cpu_share > 0) return placement.known_cpu_share;
  if (!placement.shares_host()) return process_cpu_count();
  const Index job_cpus =
      placement.rank_variable.empty() ? placement.host_cpus : cpu_count_of(launcher_process(placement));
  return cpu_share(process_cpu_count(), job_cpus, placement.local_ranks);
}

int process_cpu_count() { return std::min(cpu_count_of(getpid()), process_cpu_quota().whole_cpus()); }

int family_cpu_count() {
  return std::min(std::max(cpu_count_of(getpid()), cpu_count_of(getppid())), process_cpu_quota().whole_cpus());
}

}  // namespace blastoff
