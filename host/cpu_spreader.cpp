#include "host/cpu_spreader.h"

#include <algorithm>

#include "host/affinity.h"

namespace blastoff {

CpuSpreader::CpuSpreader(std::size_t threads) : allowed_(allowed_cpus()), cpus_(threads) {
  std::fill(cpus_.begin(), cpus_.end(), kNone);
}

bool CpuSpreader::is_taken(int cpu, std::size_t among_first) const {
  return std::any_of(cpus_.data(), cpus_.data() + among_first,
                     [&](const std::atomic<int>& taken) { return taken == cpu; });
}

void CpuSpreader::keep_apart(std::size_t thread) {
  const int here = sched_getcpu();
  if (cpus_[thread] != here) cpus_[thread] = here;
  if (!is_taken(here, thread) || static_cast<std::size_t>(CPU_COUNT(&allowed_)) < cpus_.size()) return;
  // The CPU that is nearest in number is likely to share a cache and a memory controller.
  for (int step = 1; step < CPU_SETSIZE; ++step) {
    const int cpu = (here + step) % CPU_SETSIZE;
    if (!CPU_ISSET(cpu, &allowed_) || is_taken(cpu, cpus_.size())) continue;
    cpus_[thread] = cpu;
    move_to_cpu(cpu);
    return;
  }
}

}  // namespace blastoff
