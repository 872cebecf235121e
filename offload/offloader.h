#pragma once

#include <mutex>

#include "host/fork_gate.h"
#include "host/last_thread.h"
#include "host/presence.h"
#include "host/stopwatch.h"
#include "offload/lane.h"
#include "policy/crowd.h"

namespace blastoff {

inline constexpr const char* kDeviceIsLate = "the device is late in starting";

// How long a driver gets before work goes on without the device.
struct Patience {
  double opening_seconds = std::numeric_limits<double>::infinity();
  double building_seconds = std::numeric_limits<double>::infinity();  // To load or compile one routine's kernels.
};

// Hands work to threads of our own. That keeps drivers off the host's stacks and signal masks. Also knows when the
// device must not be touched: in a forked child and during exit. There is one per process, and it is never
// destroyed. Whichever method comes first opens the device.
class Offloader {
 public:
  // `presence` may be null.
  Offloader(const Settings& settings, Warn warn, Patience patience, Presence* presence = nullptr);

  // The CPU's share is not in `job`. The caller does `meanwhile`, if it is set, unless the job is declined at once.
  // This compiles what is missing, and throws only if the device has written nothing.
  Outcome run(const Routine& called, Job& job, const Shares& shares = {},
              const std::function<void(const std::future<void>& done)>& meanwhile = {});
  // Runs the visitor on our thread, and rethrows what it throws. Returns why it could not, or null. A visitor that
  // has begun is waited for without a limit, so `build` the kernels that it uses first.
  const char* visit(const std::function<void(DeviceSession&)>& visitor);
  // Loads or compiles the routine's kernels. Returns why it could not, or null.
  const char* build(const Routine& routine);

  // Opens the device and loads the routine's kernels from the cache, in the background.
  void start(const Routine& routine);
  // Loading drivers replaces signal handlers and changes the environment for a moment, so the host had better not
  // run on meanwhile. This waits until they are loaded, or until that long after the loading began.
  void await_drivers(double seconds) const;
  // Starts, and waits that long at most, or not at all if an earlier wait is still unanswered. A device that is
  // unavailable counts as ready, to decline. The wait ends early if the driver hangs.
  Readiness await(const Routine& routine, double seconds);
  // After the routine's kernels have been added to the cache.
  void forget_miss(const Routine& routine);
  // Returns why the device is not open, or null.
  const char* await_opening();

  // From a visitor.
  DeviceTeam& team() { return *lanes_[0]->team; }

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
  // For a fault that another process found.
  void do_without_device(const std::string& cause);
  // Why the device did not open, once `visit` has returned. Empty if it did.
  const std::string& opening_fault() const { return opening_fault_; }
  // These two hold once the device is open.
  double opening_seconds() const { return opening_seconds_; }
  const std::string& identity() const { return identity_; }
  bool is_hung() const { return lane_count_ > 0 && lanes_[0]->is_hung(); }
  bool has_started() const { return started_; }
  bool is_open() const { return pool_ != nullptr && unavailable_ == nullptr; }

  // Waits for the work in progress, unless the driver hangs, and declines all that comes later.
  void stop_for_exit();
  // The main thread has called pthread_exit.
  void main_thread_left() { watch_.note_main_thread_left(); }

 private:
  enum class Opening : std::uint8_t { loading_drivers, making_context, over };

  // Returns why this thread may not use the device now, or null once the first lane is there to take work.
  const char* obstacle_after_start();
  void start_threads();
  bool is_in_child() const;
  Lane& lane_for(const Routine& routine, const Job& job, const Shares& shares);
  void ask_to_load(Lane& lane, const Routine& routine);
  bool run_unless_hung(Lane& lane, const std::function<void()>& task,
                       const std::function<void(const std::future<void>&)>& meanwhile = {});
  const char* report_hang();

  // These run on a lane's thread. Start-up is whatever may load libraries or run a compiler.
  void start_up(Lane& lane, const std::function<void()>& step, bool loads_drivers = false);
  void open();
  void add_lanes();
  const char* make_ready(Lane& lane, const Routine& routine, bool may_compile);
  Outcome load(Lane& lane, const Routine& routine, bool may_compile);
  bool is_usable();
  void retire(const char* reason, const std::exception& cause);
  Outcome run_in_lane(Lane& lane, const Routine& routine, Job& job, const Shares& shares, double asked_at);
  bool rest(Lane& lane);

  const Settings& settings_;
  Warn warn_;
  Patience patience_;
  Presence* presence_;
  std::atomic<bool> started_{false};
  std::atomic<pid_t> process_{0};  // The process that started the threads.
  std::atomic<const char*> unavailable_{nullptr};
  ForkGate start_up_gate_;
  std::once_flag thread_made_;
  LastThreadWatch watch_;

  std::atomic<Opening> opening_{Opening::loading_drivers};
  std::atomic<double> started_at_{0};
  std::atomic<bool> is_late_{false};
  std::vector<DeviceInfo> chosen_;
  std::string opening_fault_;
  std::string identity_;
  double opening_seconds_ = 0;
  std::atomic<CopyPool*> pool_{nullptr};  // Set last, as the device opens.

  std::array<std::optional<Lane>, kLanes> lanes_;  // Only the first takes large calls, and keeps operands.
  std::atomic<int> lane_count_{0};
  std::atomic<bool> wants_lanes_{false};
  std::atomic<int> callers_{0};
  std::atomic<double> last_used_at_{0};  // Zero while the device rests.
};

}  // namespace blastoff
