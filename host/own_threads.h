// Setting up our threads, and telling them and the drivers' threads from the host's.
#pragma once

#include <sys/types.h>

namespace blastoff {

// Makes this thread and all its descendants ours. One thread of a process calls it, before any driver is loaded.
void mark_this_thread_as_own();

// `thread` is the kernel's id.
bool is_own_thread(pid_t thread);

// In a host that was built with a leak checker, what this thread allocates from now on is not reported. A driver's
// compiler leaks, and a report would change the host's exit status.
void exempt_thread_from_leak_checks();

// Gives a new thread the process's CPUs. A thread inherits its creator's, and an OpenMP thread may be bound to one
// CPU.
void use_process_affinity();

}  // namespace blastoff
