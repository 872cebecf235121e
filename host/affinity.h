// Which CPUs a thread runs on. `thread` is the kernel's id, and zero is the calling thread.
#pragma once

#include <sched.h>

namespace blastoff {

// Empty if the kernel does not say.
cpu_set_t allowed_cpus(pid_t thread = 0);
bool confine_to(const cpu_set_t& cpus, pid_t thread = 0);
cpu_set_t only_cpu(int cpu);

// Moves a thread to one of its allowed CPUs, and leaves the scheduler free to move it again.
void move_to_cpu(int cpu, pid_t thread = 0);

}  // namespace blastoff
