#pragma once

#include <sched.h>
#include <sys/types.h>
#include <functional>
#include <optional>

namespace blastoff {

// A child of the helper that uses the driver, so that the helper can hold it back, end it or outlive its crash.
class Worker {
 public:
  static constexpr double kTurnSeconds = 0.004;

  // The child exits with what `work` returns.
  explicit Worker(const std::function<int()>& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // As `waitpid` gives it. Empty until the child has ended.
  std::optional<int> status();
  double cpu_seconds() const;

  // Lets the child run for that long, wherever the scheduler likes.
  void run_freely(double seconds);
  // Lets it run for a moment, and then stops it for long enough that it gets `share` of one CPU. Each turn is on
  // the next CPU, because a BLAS's threads all wait for the one that is held up most.
  void take_turn(double share);

 private:
  void confine_threads_to(const cpu_set_t& cpus) const;

  pid_t process_;
  std::optional<int> status_;
  cpu_set_t cpus_{};
  int last_cpu_ = 0;
  bool is_held_back_ = false;
};

}  // namespace blastoff
