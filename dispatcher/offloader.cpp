#include "dispatcher/offloader.h"

#include <pthread.h>
#include <unistd.h>

#include "cpu_fallback/loaded_objects.h"
#include "dispatcher/host_guards.h"

namespace blastoff {
namespace {

// The forking thread may hold a lock that start-up needs.
constexpr double kLongestWaitBeforeFork = 5;

Offloader* the_offloader = nullptr;

void stop_at_exit() { the_offloader->stop_for_exit(); }

}  // namespace

Offloader::Offloader(const Settings& settings, Warn warn) : settings_(settings), warn_(std::move(warn)) {
  the_offloader = this;
  // The child has the driver's state and locks but none of its threads.
  pthread_atfork([] { the_offloader->wait_before_fork(); }, nullptr,
                 [] {
                   the_offloader->start_ups_ = 0;
                   if (the_offloader->started_.exchange(false))
                     the_offloader->unavailable_ = "forked after the device was opened";
                 });
}

// A child forked while a driver is being loaded would find the dynamic linker locked, or its lists half changed.
void Offloader::wait_before_fork() {
  if (start_ups_ == 0 || is_own_thread() || is_inside_dynamic_linker()) return;
  const CallerGuard guard;
  for (const Stopwatch waited; start_ups_ > 0 && waited.seconds() < kLongestWaitBeforeFork;) usleep(1000);
}

const char* Offloader::obstacle() const {
  if (const char* reason = unavailable_) return reason;
  return is_inside_dynamic_linker() ? "called while a library is being loaded or unloaded" : nullptr;
}

std::future<void> Offloader::post(std::function<void()> task) {
  started_ = true;
  std::call_once(thread_made_, [this] {
    const BlockedSignals blocked;
    // Other programs may want the device's memory.
    thread_.emplace("blastoff-feed", [this] {
      if (session_ && unavailable_ == nullptr) session_->device().workspace.release();
    });
    std::atexit(stop_at_exit);
  });
  return thread_->post(std::move(task));
}

Outcome Offloader::run(const Routine& routine, const Task& task) {
  if (const char* reason = obstacle()) return Outcome::declined(reason);
  const double asked_at = steady_seconds();
  Outcome outcome;
  post([&] { outcome = run_on_own_thread(routine, task, asked_at); }).get();
  return outcome;
}

void Offloader::start_in_background(const Routine& routine) {
  if (started_ || obstacle() != nullptr) return;
  post([this, &routine, counted = std::make_shared<ScopedCount>(start_ups_)]() mutable {
    const auto until_done = std::move(counted);
    if (open(true) && unavailable_ == nullptr) start_up(true, [&] { session_->build_kernels(routine); });
  });
}

const char* Offloader::visit(const std::function<void(DeviceSession&)>& visitor) {
  const char* reason = obstacle();
  if (reason != nullptr) return reason;
  post([&] {
    if (!open(false)) {
      reason = unavailable_;
      return;
    }
    start_up(false, [&] { visitor(*session_); });
  }).get();
  return reason;
}

void Offloader::start_up(bool in_background, const std::function<void()>& step) {
  const ScopedCount counted(start_ups_);
  // While the host runs on, libraries that are new may be its own.
  const HandlerGuard guard(in_background ? SIZE_MAX : first_driver_object_);
  step();
  // A driver aborts if it is used after its exit handlers have run, and it registers more whenever it compiles.
  std::atexit(stop_at_exit);
  ready_at_ = steady_seconds();
}

bool Offloader::open(bool in_background) {
  if (session_ || unavailable_ != nullptr) return unavailable_ == nullptr;
  use_process_affinity();
  first_driver_object_ = loaded_object_count();
  try {
    start_up(in_background, [this] { session_.emplace(settings_, warn_); });
  } catch (const std::exception& error) {
    opening_fault_ = describe(error);
    warn_("every call stays on the CPU: " + opening_fault_);
    unavailable_ = "no usable device";
  }
  return session_.has_value();
}

Outcome Offloader::run_on_own_thread(const Routine& routine, const Task& task, double asked_at) {
  if (!open(false)) return Outcome::declined(unavailable_);
  Outcome outcome;
  double waited = std::max(0.0, ready_at_ - asked_at);
  if (session_->is_new(routine)) {
    start_up(false, [&] { outcome = Outcome::declined(session_->build_kernels(routine)); });
    waited = ready_at_ - asked_at;
    // Some drivers finish compiling at a kernel's first launch.
    const HandlerGuard guard(first_driver_object_);
    if (outcome.is_complete()) outcome = session_->run(routine, task);
    std::atexit(stop_at_exit);
  } else {
    outcome = session_->run(routine, task);
  }
  if (session_->keeps_failing()) unavailable_ = "the device kept failing";
  outcome.start_up_seconds = waited;
  return outcome;
}

void Offloader::stop_for_exit() {
  if (unavailable_.exchange("the program is exiting") == nullptr && started_ && !is_own_thread())
    post([] {}).wait();
}

}  // namespace blastoff
