// A driver may rename its threads and change their signal masks. So the mark is something else that a new thread
// inherits and that any thread can read: an I/O priority one level from the host's.
#include "host/own_threads.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "host/affinity.h"

extern "C" [[gnu::weak]] void __lsan_disable();

namespace blastoff {
namespace {

constexpr int kNoMark = INT_MIN;
// See ioprio_set(2). A priority is a class in the high bits and a level in the low bits.
constexpr int kOfOneThread = 1;
constexpr int kLevelBits = 13;
constexpr int kDefaultIoPriority = (2 << kLevelBits) + 4;  // Best effort.
constexpr int kHighestNice = 19;

std::atomic<int> io_priority_mark{kNoMark};
// For sandboxes such as gVisor, which have no I/O priorities.
std::atomic<int> nice_mark{kNoMark};

// Both functions return -1 if there is no such thread.
int io_priority_of(pid_t thread) { return static_cast<int>(syscall(SYS_ioprio_get, kOfOneThread, thread)); }
int nice_of(pid_t thread) { return getpriority(PRIO_PROCESS, static_cast<id_t>(thread)); }

// The level before the host's is chosen, because a host thread that raises its nice value moves to a later level.
bool mark_by_io_priority() {
  const int inherited = io_priority_of(gettid());
  if (inherited < 0) return false;
  const bool has_class = inherited >> kLevelBits != 0;
  const int hosts = has_class ? inherited : kDefaultIoPriority;
  const int mark = hosts % (1 << kLevelBits) > 0 ? hosts - 1 : hosts + 1;
  if (syscall(SYS_ioprio_set, kOfOneThread, gettid(), mark) != 0) return false;
  io_priority_mark = mark;
  return true;
}

void mark_by_nice() {
  const int hosts = nice_of(gettid());
  const int mark = hosts < kHighestNice ? hosts + 1 : hosts - 1;
  if (setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), mark) == 0) nice_mark = mark;
}

}  // namespace

void mark_this_thread_as_own() {
  if (!mark_by_io_priority()) mark_by_nice();
}

// A process that a driver forks inherits the mark too, and its main thread is not ours.
bool is_own_thread(pid_t thread) {
  if (thread == getpid()) return false;
  return nice_mark != kNoMark ? nice_of(thread) == nice_mark : io_priority_of(thread) == io_priority_mark;
}

void exempt_thread_from_leak_checks() {
#ifndef __SANITIZE_ADDRESS__  // Our own sanitizer job looks for our leaks.
  if (__lsan_disable != nullptr) __lsan_disable();
#endif
}

void use_process_affinity() { confine_to(allowed_cpus(getpid())); }

}  // namespace blastoff
