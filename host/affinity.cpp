#include "host/affinity.h"

namespace blastoff {

cpu_set_t allowed_cpus(pid_t thread) {
  cpu_set_t cpus{};
  sched_getaffinity(thread, sizeof cpus, &cpus);
  return cpus;
}

bool confine_to(const cpu_set_t& cpus, pid_t thread) { return sched_setaffinity(thread, sizeof cpus, &cpus) == 0; }

// CPU_SET ignores a number that is out of range, and the kernel refuses an empty set.
cpu_set_t only_cpu(int cpu) {
  cpu_set_t cpus{};
  CPU_SET(cpu, &cpus);
  return cpus;
}

void move_to_cpu(int cpu, pid_t thread) {
  const cpu_set_t before = allowed_cpus(thread);
  if (CPU_ISSET(cpu, &before) && confine_to(only_cpu(cpu), thread)) confine_to(before, thread);
}

}  // namespace blastoff
