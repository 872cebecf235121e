// Telling our threads, and those that drivers make from them, from the host's.
#pragma once

#include <sys/types.h>

namespace blastoff {

// Makes this thread and all its descendants ours. One thread of a process calls it, before any driver is loaded.
void mark_this_thread_as_own();

// `thread` is the kernel's id.
bool is_own_thread(pid_t thread);

}  // namespace blastoff
