#pragma once

#include <atomic>
#include <mutex>

#include "host/fork_gate.h"
#include "host/last_thread.h"
#include "host/stopwatch.h"
#include "offload/device_team.h"

namespace blastoff {

// Hands work to a thread of our own, one piece at a time. That keeps drivers off the host's stacks and signal
// masks. Also knows when the device must not be touched: in a forked child and during exit. There is one per
// process, and it is never destroyed. Whichever method comes first opens the device.
class Offloader {
 public:
  Offloader(const Settings& settings, Warn warn);

  // The CPU's share is not in `job`. The caller does `meanwhile`, if it is set, unless the job is declined at once.
  // This throws only if the device has written nothing.
  Outcome run(const Routine& routine, Job& job, const Shares& shares = {},
              const std::function<void(const std::future<void>& done)>& meanwhile = {});
  // For before a call on the CPU. It returns at once, with whether it began to load the drivers.
  bool start_in_background();
  // For after that call. It waits for the drivers, and leaves the device opening.
  void continue_in_background();
  // Runs the visitor on our thread, and rethrows what it throws. Returns why it could not, or null.
  const char* visit(const std::function<void(DeviceSession&)>& visitor);

  // From a visitor.
  DeviceTeam& team() { return *team_; }

  // Before a call on the CPU.
  void stand_aside() const {
    if (CopyPool* pool = pool_; pool != nullptr && callers_ == 0) pool->stand_aside();
  }
  // Before other threads are woken. The scheduler would put two on one CPU, for milliseconds, if ours looked busy.
  void vacate_cpus() const {
    if (CopyPool* pool = pool_) pool->vacate();
  }

  // Once this is not null, it is why everything is declined.
  const char* unavailable() const { return unavailable_; }
  // Why the device did not open, once `visit` has returned. Empty if it did.
  const std::string& opening_fault() const { return opening_fault_; }
  double opening_seconds() const { return opening_seconds_; }
  bool has_started() const { return started_; }
  bool is_open() const { return pool_ != nullptr && unavailable_ == nullptr; }

  // Waits for the work in progress, and declines all that comes later.
  void stop_for_exit();
  // The main thread has called pthread_exit.
  void main_thread_left() { watch_.note_main_thread_left(); }

 private:
  // Returns why this thread may not use the device now, or null once `thread_` is there to take work.
  const char* obstacle_after_start();
  void start_threads();
  bool is_in_child() const;
  // These run on our thread. Start-up is whatever may load libraries or run a compiler.
  enum class Stage { loading_drivers, background, foreground };
  void choose_device();
  void try_to_open(Stage stage, const std::function<void()>& step);
  bool open(bool in_background);
  bool can_compile();
  void retire(const char* reason, const std::exception& cause);
  void start_up(Stage stage, const std::function<void()>& step);
  Outcome run_on_own_thread(const Routine& routine, Job& job, const Shares& shares, double asked_at);

  const Settings& settings_;
  Warn warn_;
  std::atomic<bool> started_{false};
  std::atomic<pid_t> process_{0};  // The process that started the threads.
  std::atomic<CopyPool*> pool_{nullptr};
  std::atomic<int> callers_{0};
  ForkGate start_up_gate_;
  std::atomic<const char*> unavailable_{nullptr};
  std::once_flag thread_made_;
  LastThreadWatch watch_;
  std::optional<SerialThread> thread_;
  std::vector<DeviceInfo> chosen_;
  std::optional<DeviceTeam> team_;
  std::string opening_fault_;
  double opening_seconds_ = 0;
  double ready_at_ = 0;
};

}  // namespace blastoff
