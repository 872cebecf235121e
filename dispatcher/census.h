#pragma once

#include <pthread.h>
#include <atomic>

#include "host/presence.h"
#include "policy/start_up.h"

namespace blastoff {

// Counts the threads and processes that make large calls, and what this process's threads have missed together.
// There is one census per process, and it is never destroyed.
class Census {
 public:
  // What one thread has seen. Its counts only grow, so they do not depend on the order in which others end.
  struct Member {
    Crowd crowd;
    int own_cpus = 0;  // Zero until the thread has joined.
    int family_cpus = 0;
    double seconds_until_count = 0;
  };

  explicit Census(Presence& presence);

  // Returns whether the thread is new.
  bool join(Member& member);
  const Crowd& crowd_of(Member& member, int blas_threads, bool counts_processes);
  // Processes are counted again after some work, because that takes a system call for each.
  static void note_work(Member& member, double predicted_seconds) {
    member.seconds_until_count -= predicted_seconds;
  }

  // Returns the process's sum.
  double add_missed(double seconds) { return missed_seconds_ += seconds; }
  double missed_seconds() const { return missed_seconds_; }

 private:
  Presence& presence_;
  pthread_key_t living_key_{};
  bool has_key_ = false;
  std::atomic<Index> threads_so_far_{0};
  std::atomic<Index> living_threads_{0};
  std::atomic<double> missed_seconds_{0};
};

}  // namespace blastoff
