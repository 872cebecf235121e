#pragma once

#include <sched.h>
#include <array>
#include <atomic>
#include <functional>
#include <thread>

namespace blastoff {

// Where a team's threads sleep while its first thread does a task.
//
// Each gets a CPU of its own to wake on. The scheduler would put two on one CPU while ours still look busy, and
// threads that spin without yielding then lose milliseconds at every barrier.
class ParkingLot {
 public:
  // On the team's first thread. `task` must not throw.
  explicit ParkingLot(const std::function<void()>& task);

  // Every thread of the team calls this, with the lot.
  static void take_part(void* lot);

 private:
  // The CPU that this thread is on, or else another that is free. Negative if none is.
  int claim_cpu(const cpu_set_t& allowed);
  void lead();
  void sleep();

  const std::function<void()>& task_;
  std::thread::id leader_ = std::this_thread::get_id();
  std::array<std::atomic<bool>, CPU_SETSIZE> is_claimed_{};
  int leaders_cpu_;
  std::atomic<int> is_over_{0};  // An int is what the kernel can wait on.
};

}  // namespace blastoff
