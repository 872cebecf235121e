#pragma once

#include <sched.h>
#include <optional>

#include "host/cpu_share.h"
#include "host/stopwatch.h"

namespace blastoff {

// How much of the process's CPUs, and of its cgroup's quota, goes unused.
class IdleGauge {
 public:
  // It watches the CPUs that the process may use now.
  IdleGauge();

  // The mean number of idle CPUs since the last reading, which should be 50 ms ago or more. `own_seconds` of work
  // in that time count as idle too. Infinite where the kernel does not say.
  double read(double own_seconds = 0);

 private:
  struct Totals {
    double time = steady_seconds();
    std::optional<double> idle_seconds{};
    double stolen_seconds = 0;
    std::optional<double> group_seconds{};
  };
  Totals totals() const;

  cpu_set_t cpus_{};
  CpuQuota quota_ = process_cpu_quota();
  Totals last_;
};

// Whether a measurement that keeps `needed` CPUs busy would have them to itself.
inline bool is_quiet(double idle_cpus, int needed) { return idle_cpus > needed - 0.6; }

// Whether, at this instant, some thread other than this one waits for a CPU.
bool is_machine_oversubscribed();

// The processor time of a process's threads. Zero is this process.
double cpu_seconds_of(pid_t process);

}  // namespace blastoff
