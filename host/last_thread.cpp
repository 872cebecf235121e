#include "host/last_thread.h"

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "host/own_threads.h"

namespace blastoff {
namespace {

constexpr std::chrono::milliseconds kPause{100};

// The main thread stays listed after it has left.
bool host_may_have_a_thread() {
  DIR* threads = opendir("/proc/self/task");
  if (threads == nullptr) return true;
  bool found = false;
  while (const dirent* entry = readdir(threads)) {
    const pid_t thread = std::atoi(entry->d_name);  // Zero for "." and "..".
    found |= thread != 0 && thread != getpid() && thread != gettid() && !is_own_thread(thread);
  }
  closedir(threads);
  return found;
}

}  // namespace

void LastThreadWatch::start() { std::thread(&LastThreadWatch::watch, this).detach(); }

void LastThreadWatch::note_main_thread_left() {
  left_in_process_ = getpid();
  sem_post(&main_thread_left_);
}

// This thread is not marked as ours, because the host's exit handlers run on it.
void LastThreadWatch::watch() {
  pthread_setname_np(pthread_self(), "blastoff-watch");
  while (left_in_process_ != getpid()) sem_wait(&main_thread_left_);
  // Two listings in a row must find no thread, because a listing can miss a thread that is made as its maker ends.
  for (int times_alone = 0; times_alone < 2;) {
    std::this_thread::sleep_for(kPause);
    times_alone = host_may_have_a_thread() ? 0 : times_alone + 1;
  }
  std::exit(0);
}

}  // namespace blastoff
