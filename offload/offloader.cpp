#include "offload/offloader.h"

#include <pthread.h>
#include <unistd.h>

#include "device/device_list.h"
#include "device/driver_needs.h"
#include "host/caller_thread.h"
#include "host/exceptions.h"
#include "host/own_threads.h"
#include "host/signal_guards.h"
#include "host/spare_memory.h"

namespace blastoff {
namespace {

// The child has the driver's state and locks but none of its threads.
constexpr const char* kForked = "forked after the device was opened";
constexpr const char* kNoDevice = "no usable device";

Offloader* the_offloader = nullptr;

void stop_at_exit() {
  const CallerGuard guard;
  the_offloader->stop_for_exit();
}

}  // namespace

Offloader::Offloader(const Settings& settings, Warn warn) : settings_(settings), warn_(std::move(warn)) {
  the_offloader = this;
  // A child forked while a driver is being loaded would find the dynamic linker's lists half changed. But a driver
  // may fork too, and a constructor that forks holds a lock that start-up needs.
  const auto before_fork = [] {
    ForkGate& gate = the_offloader->start_up_gate_;
    gate.before_fork(the_offloader->started_ && !is_own_thread(gettid()) && !is_inside_dynamic_linker());
  };
  const auto in_child = [] {
    the_offloader->start_up_gate_.in_child();
    if (the_offloader->started_.exchange(false)) the_offloader->unavailable_ = kForked;
  };
  pthread_atfork(
      before_fork, [] { the_offloader->start_up_gate_.in_parent(); }, in_child);
}

// `_Fork` and `clone` run no fork handlers.
bool Offloader::is_in_child() const { return started_ && process_ != getpid(); }

const char* Offloader::obstacle_after_start() {
  if (const char* reason = unavailable_) return reason;
  if (is_in_child()) return kForked;
  if (is_inside_dynamic_linker()) return "called while a library is being loaded or unloaded";
  process_ = getpid();
  started_ = true;
  std::call_once(thread_made_, &Offloader::start_threads, this);
  return unavailable_;
}

void Offloader::start_threads() {
  const SpareMemory spare;
  const BlockedSignals blocked;
  try {
    watch_.start();
    // Other programs may want the device's memory.
    thread_.emplace("blastoff-feed", [this] {
      if (team_ && unavailable_ == nullptr) team_->release_memory();
    });
    thread_->post(mark_this_thread_as_own);
    thread_->post(exempt_thread_from_leak_checks);
    std::atexit(stop_at_exit);
  } catch (const std::exception&) {
    retire(kNoDevice, TooFewThreads());
  }
}

Outcome Offloader::run(const Routine& routine, Job& job, const Shares& shares,
                       const std::function<void(const std::future<void>&)>& meanwhile) {
  if (const char* reason = obstacle_after_start()) return Outcome::declined(reason);
  const double asked_at = steady_seconds();
  Outcome outcome;
  std::future<void> done = thread_->post([&] { outcome = run_on_own_thread(routine, job, shares, asked_at); });
  if (meanwhile) meanwhile(done);
  const ScopedCount counted(callers_);
  poll(done, [this] { return callers_ == 1; });
  done.get();
  return outcome;
}

// Loading drivers replaces signal handlers and changes the environment for a moment, so the host must not run on
// meanwhile. Making a context and pinning memory are safe beside it.
bool Offloader::start_in_background() {
  if (started_ || obstacle_after_start() != nullptr) return false;
  thread_->post([this] { choose_device(); });
  return true;
}

void Offloader::continue_in_background() {
  if (obstacle_after_start() != nullptr) return;
  thread_->wait_for_posted();
  thread_->post([this, passage = std::make_shared<ForkGate::Passage>(start_up_gate_)]() mutable {
    const auto until_done = std::move(passage);
    open(true);
  });
}

const char* Offloader::visit(const std::function<void(DeviceSession&)>& visitor) {
  const char* reason = obstacle_after_start();
  if (reason != nullptr) return reason;
  const auto open_and_visit = [&] {
    if (!open(false)) {
      reason = unavailable_;
      return;
    }
    start_up(Stage::foreground, [&] { visitor(team_->lead()); });
  };
  thread_->post(open_and_visit).get();
  return reason;
}

void Offloader::start_up(Stage stage, const std::function<void()>& step) {
  std::optional<ForkGate::Passage> passage;
  // A background step has had a passage since it was posted.
  if (stage != Stage::background) passage.emplace(start_up_gate_);
  const HandlerGuard guard(stage == Stage::loading_drivers);
  step();
  // A driver aborts if it is used after its exit handlers have run, and it registers more whenever it compiles.
  std::atexit(stop_at_exit);
  ready_at_ = steady_seconds();
}

void Offloader::try_to_open(Stage stage, const std::function<void()>& step) {
  const Stopwatch stopwatch;
  try {
    start_up(stage, step);
  } catch (const std::exception& error) {
    retire(kNoDevice, error);
  }
  opening_seconds_ += stopwatch.seconds();
}

void Offloader::choose_device() {
  if (!chosen_.empty() || unavailable_ != nullptr) return;
  use_process_affinity();
  try_to_open(Stage::loading_drivers, [this] {
    if (!names_a_device(settings_) && settings_.mode != Route::gpu) require_signs_of_a_gpu();
    require_room_for_a_driver();
    chosen_ = select_devices(list_and_save_devices(settings_), settings_);
  });
}

bool Offloader::open(bool in_background) {
  choose_device();
  if (!team_ && unavailable_ == nullptr) {
    try_to_open(in_background ? Stage::background : Stage::foreground, [this] {
      team_.emplace(chosen_, settings_, warn_);
      pool_ = &team_->lead().device().pool;
    });
  }
  return unavailable_ == nullptr && can_compile();
}

bool Offloader::can_compile() {
  const char* obstacle = obstacle_to_compiling(chosen_.front());
  if (obstacle != nullptr) retire(obstacle, std::runtime_error(obstacle));
  return obstacle == nullptr;
}

void Offloader::retire(const char* reason, const std::exception& cause) {
  const SpareMemory spare;
  attempt([&] {
    opening_fault_ = describe(cause);
    warn_("every call stays on the CPU: " + opening_fault_);
  });
  unavailable_ = reason;
}

Outcome Offloader::run_on_own_thread(const Routine& routine, Job& job, const Shares& shares, double asked_at) {
  if (!open(false)) return Outcome::declined(unavailable_);
  Outcome outcome;
  double waited = std::max(0.0, ready_at_ - asked_at);
  if (team_->is_new(routine, shares)) {
    start_up(Stage::foreground, [&] { outcome = team_->build_kernels(routine, job); });
    waited = ready_at_ - asked_at;
    // Some drivers finish compiling at a kernel's first launch.
    const HandlerGuard guard;
    if (outcome.is_complete()) outcome = team_->run(routine, job, shares);
    std::atexit(stop_at_exit);
  } else {
    outcome = team_->run(routine, job, shares);
  }
  if (team_->lead().keeps_failing()) unavailable_ = "the device kept failing";
  outcome.start_up_seconds = waited;
  return outcome;
}

void Offloader::stop_for_exit() {
  const bool was_available = unavailable_.exchange("the program is exiting") == nullptr;
  if (!was_available || !started_ || is_in_child() || is_own_thread(gettid())) return;
  std::call_once(thread_made_, [] {});  // Waits for a caller that is starting the threads, or keeps it from it.
  if (thread_) thread_->wait_for_posted();
}

}  // namespace blastoff
