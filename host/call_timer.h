#pragma once

#include <sys/resource.h>
#include <optional>

#include "host/stopwatch.h"

namespace blastoff {

// Times a call of the CPU BLAS on this thread, and knows whether other work took the thread's CPU meanwhile.
class CallTimer {
 public:
  double wall_seconds() const { return stopwatch_.seconds(); }

  // What the call would have taken undisturbed. Empty if that cannot be known.
  std::optional<double> undisturbed_seconds(int blas_threads) const {
    const double wall = wall_seconds();
    const double running = running_seconds() - running_at_start_;
    const rusage now = usage();
    if (running > 0.9 * wall || now.ru_nivcsw == usage_at_start_.ru_nivcsw) return wall;
    const bool did_all_the_work = blas_threads == 1 && now.ru_nvcsw == usage_at_start_.ru_nvcsw && running > 0;
    return did_all_the_work ? std::optional(running) : std::nullopt;
  }

 private:
  static double running_seconds() {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return seconds_in(used);
  }
  // It counts the times that the thread slept (ru_nvcsw) and was preempted (ru_nivcsw).
  static rusage usage() {
    rusage counts{};
    getrusage(RUSAGE_THREAD, &counts);
    return counts;
  }

  rusage usage_at_start_ = usage();
  double running_at_start_ = running_seconds();
  Stopwatch stopwatch_;
};

}  // namespace blastoff
