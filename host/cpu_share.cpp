#include "host/cpu_share.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "host/launcher_process.h"

namespace blastoff {
namespace {

// The mask is too small only on a machine with over a thousand CPUs.
int cpu_count_of(pid_t process) {
  cpu_set_t cpus;
  if (sched_getaffinity(process, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

}  // namespace

int cpu_share(Index own_cpus, Index job_cpus, Index local_ranks) {
  return static_cast<int>(std::max<Index>(1, std::min(own_cpus, std::max(own_cpus, job_cpus) / local_ranks)));
}

int cpu_share(const Placement& placement) {
  if (!placement.shares_host()) return process_cpu_count();
  const Index job_cpus =
      placement.rank_variable.empty() ? placement.host_cpus : cpu_count_of(launcher_process(placement));
  return cpu_share(process_cpu_count(), job_cpus, placement.local_ranks);
}

int process_cpu_count() { return cpu_count_of(getpid()); }

}  // namespace blastoff
