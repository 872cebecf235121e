#include "offload/offloader.h"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include "device/device_list.h"
#include "device/driver_needs.h"
#include "device/program_cache.h"
#include "host/caller_thread.h"
#include "host/cpu_share.h"
#include "host/exceptions.h"
#include "host/own_threads.h"
#include "host/signal_guards.h"
#include "host/spare_memory.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

// The child has the driver's state and locks but none of its threads.
constexpr const char* kForked = "forked after the device was opened";
constexpr const char* kNoDevice = "no usable device";
constexpr const char* kNotInCache = "the kernels are not in the cache";
constexpr std::chrono::milliseconds kPatienceAtExit{2000};
constexpr std::chrono::milliseconds kHangCheckInterval{100};

Offloader* the_offloader = nullptr;

void stop_at_exit() {
  const CallerGuard guard;
  the_offloader->stop_for_exit();
}

bool wait_until(double deadline, const std::function<bool()>& is_over) {
  while (!is_over() && steady_seconds() < deadline) pause_for(200e-6);
  return is_over();
}

// Returns whether the task is done.
bool wait_unless_hung(const Lane& lane, const std::future<void>& done) {
  while (done.wait_for(kHangCheckInterval) != std::future_status::ready) {
    if (lane.is_hung()) return false;
  }
  return true;
}

}  // namespace

Offloader::Offloader(const Settings& settings, Warn warn, Patience patience, Presence* presence)
    : settings_(settings), warn_(std::move(warn)), patience_(patience), presence_(presence) {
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
  pthread_atfork(before_fork, [] { the_offloader->start_up_gate_.in_parent(); }, in_child);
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
  started_at_ = steady_seconds();
  try {
    watch_.start();
    SerialThread& thread = lanes_[0].emplace([this] { return rest(*lanes_[0]); }).thread;
    lane_count_ = 1;
    std::atexit(stop_at_exit);
    thread.post(mark_this_thread_as_own);
    thread.post(exempt_thread_from_leak_checks);
    thread.post([this] { open(); });
  } catch (const std::exception&) {
    retire(kNoDevice, TooFewThreads());
    opening_ = Opening::over;
  }
}

const char* Offloader::await_opening() {
  if (const char* reason = obstacle_after_start()) return reason;
  if (opening_ == Opening::over ||
      wait_until(started_at_ + patience_.opening_seconds, [this] { return opening_ == Opening::over; }))
    return unavailable_;
  warn_(fmt::format("the driver has not opened the device in {:.0f} s; calls stay on the CPU until it does",
                    patience_.opening_seconds));
  return kDeviceIsLate;
}

void Offloader::await_drivers(double seconds) const {
  if (started_ && !is_in_child())
    wait_until(started_at_ + seconds, [this] { return opening_ != Opening::loading_drivers; });
}

void Offloader::start(const Routine& routine) {
  const bool is_asked = lane_count_ > 0 && lanes_[0]->readiness_for(routine) != Readiness::unasked;
  if (!is_asked && obstacle_after_start() == nullptr) ask_to_load(*lanes_[0], routine);
}

Readiness Offloader::await(const Routine& routine, double seconds) {
  if (lane_count_ > 0 && lanes_[0]->readiness_for(routine) == Readiness::ready) return Readiness::ready;
  if (obstacle_after_start() != nullptr) return Readiness::ready;
  ask_to_load(*lanes_[0], routine);
  const std::atomic<Readiness>& readiness = lanes_[0]->readiness_for(routine);
  wait_until(is_late_ ? 0 : steady_seconds() + seconds,
             [&] { return readiness != Readiness::loading || is_hung(); });
  const Readiness answer = readiness;
  if (answer == Readiness::loading) is_late_ = true;
  return answer == Readiness::unasked ? Readiness::loading : answer;
}

void Offloader::forget_miss(const Routine& routine) {
  for (int i = 0; i < lane_count_; ++i) {
    Readiness missed = Readiness::not_compiled;
    lanes_[i]->readiness_for(routine).compare_exchange_strong(missed, Readiness::unasked);
  }
}

void Offloader::ask_to_load(Lane& lane, const Routine& routine) {
  std::atomic<Readiness>& readiness = lane.readiness_for(routine);
  if (Readiness unasked = Readiness::unasked; !readiness.compare_exchange_strong(unasked, Readiness::loading))
    return;
  const auto task = [this, &lane, &routine] { make_ready(lane, routine, false); };
  if (!attempt([&] { lane.thread.post(task); })) readiness = Readiness::unasked;
}

// The task refers to nothing of the caller's, so the caller may leave while the driver is still at it.
const char* Offloader::build(const Routine& routine) {
  if (const char* reason = await_opening()) return reason;
  Lane& lane = *lanes_[0];
  if (is_hung()) return report_hang();
  if (lane.readiness_for(routine) == Readiness::ready) return nullptr;
  const auto failure = std::make_shared<const char*>();
  const std::future<void> done =
      lane.thread.post([this, &lane, &routine, failure] { *failure = make_ready(lane, routine, true); });
  return wait_unless_hung(lane, done) ? *failure : report_hang();
}

// Returns false if the task was withdrawn from behind a build that hangs. A task that has begun is using the
// caller's memory, so it must be waited for.
bool Offloader::run_unless_hung(Lane& lane, const std::function<void()>& task,
                                const std::function<void(const std::future<void>&)>& meanwhile) {
  const auto is_claimed = std::make_shared<std::atomic<bool>>(false);
  std::future<void> done = lane.thread.post([is_claimed, &task] {
    if (!is_claimed->exchange(true)) task();
  });
  if (meanwhile) meanwhile(done);
  poll(done, [this] { return callers_ == 1; });
  if (!wait_unless_hung(lane, done) && !is_claimed->exchange(true)) return false;
  done.get();
  return true;
}

const char* Offloader::report_hang() {
  attempt([&] {
    warn_(fmt::format("the driver has not built a kernel in {:.0f} s; calls stay on the CPU until it does",
                      patience_.building_seconds));
  });
  return kDeviceIsLate;
}

// A further lane is used once it has loaded the kernels, so no call waits for that.
Lane& Offloader::lane_for(const Routine& routine, const Job& job, const Shares& shares) {
  Lane* best = &*lanes_[0];
  if (best->callers == 0 || shares.keeps_an_input() || !routine.can_repay_copies() || !is_medium(job.demand()))
    return *best;
  if (!wants_lanes_.exchange(true)) best->thread.post([this] { add_lanes(); });
  for (int i = 1; i < lane_count_; ++i) {
    Lane& lane = *lanes_[i];
    if (lane.callers >= best->callers || lane.is_hung()) continue;
    ask_to_load(lane, routine);
    if (lane.readiness_for(routine) == Readiness::ready) best = &lane;
  }
  return *best;
}

Outcome Offloader::run(const Routine& called, Job& job, const Shares& shares,
                       const std::function<void(const std::future<void>&)>& meanwhile) {
  const Routine& routine = kernels_routine(called, job);
  const double asked_at = steady_seconds();
  if (const char* reason = build(routine)) return Outcome::declined(reason);
  if (last_used_at_.exchange(asked_at) == 0 && presence_ != nullptr) presence_->mark_device_in_use(true);
  Lane& lane = lane_for(routine, job, shares);
  const ScopedCount in_lane(lane.callers);
  const ScopedCount counted(callers_);
  Outcome outcome;
  const auto task = [&] { outcome = run_in_lane(lane, routine, job, shares, asked_at); };
  if (!run_unless_hung(lane, std::cref(task), meanwhile)) return Outcome::declined(report_hang());
  return outcome;
}

const char* Offloader::visit(const std::function<void(DeviceSession&)>& visitor) {
  const char* reason = await_opening();
  if (reason != nullptr) return reason;
  Lane& lane = *lanes_[0];
  const auto visit_if_usable = [&] {
    if (!is_usable()) {
      reason = unavailable_;
      return;
    }
    start_up(lane, [&] { visitor(lane.team->lead()); });
    lane.team->lead().device().allocator.give_back();
  };
  return run_unless_hung(lane, visit_if_usable) ? reason : report_hang();
}

void Offloader::start_up(Lane& lane, const std::function<void()>& step, bool loads_drivers) {
  const ForkGate::Passage passage(start_up_gate_);
  const HandlerGuard guard(loads_drivers);
  step();
  // A driver aborts if it is used after its exit handlers have run, and it registers more whenever it compiles.
  std::atexit(stop_at_exit);
  lane.ready_at = steady_seconds();
}

void Offloader::open() {
  Lane& lane = *lanes_[0];
  use_process_affinity();
  const auto choose_device = [this] {
    if (!names_a_device(settings_) && settings_.mode != Route::gpu) require_signs_of_a_gpu();
    require_room_for_a_driver();
    chosen_ = choose_own_devices(settings_);
  };
  const auto make_context = [&] {
    identity_ = lane.team.emplace(chosen_, settings_, warn_).identity();
    opening_seconds_ = steady_seconds() - started_at_;
    pool_ = &lane.team->lead().device().pool;
  };
  try {
    if (unavailable_ == nullptr) start_up(lane, choose_device, true);
    opening_ = Opening::making_context;
    if (unavailable_ == nullptr) start_up(lane, make_context);
  } catch (const std::exception& error) {
    retire(kNoDevice, error);
  }
  opening_ = Opening::over;
}

// A CPU gains nothing from overlap. With verification, a kernel that one lane has retired must not run in another.
void Offloader::add_lanes() {
  if (chosen_.size() > 1 || chosen_.front().is_cpu || settings_.verify) return;
  const int wanted = std::clamp(cpu_share(settings_.placement) / 2, 2, kLanes);
  for (int i = 1; i < wanted && unavailable_ == nullptr; ++i) {
    lanes_[i].emplace([this, i] { return rest(*lanes_[i]); }).thread.post(exempt_thread_from_leak_checks);
    ++lane_count_;
  }
}

// Returns why the kernels could not be built, or null.
const char* Offloader::make_ready(Lane& lane, const Routine& routine, bool may_compile) {
  Outcome outcome = Outcome::declined(kNoHostMemory);
  lane.build_deadline = steady_seconds() + patience_.building_seconds;
  attempt([&] { outcome = load(lane, routine, may_compile); });
  lane.build_deadline = Lane::kNotBuilding;
  is_late_ = false;
  // The first lane meets any fault again when it next runs such a call, and deals with it then.
  const bool is_ready = outcome.is_complete() || (&lane == &*lanes_[0] && outcome.reason != kNotInCache);
  lane.readiness_for(routine) = is_ready ? Readiness::ready : Readiness::not_compiled;
  return outcome.is_complete() ? nullptr : outcome.reason;
}

Outcome Offloader::load(Lane& lane, const Routine& routine, bool may_compile) {
  if (!is_usable()) return Outcome::declined(unavailable_);
  const Routine& representative = blastoff::routine(representative_of(routine));
  const std::unique_ptr<Job> job = make_job(arguments_of(smallest_full_trial(representative)));
  Outcome outcome;
  start_up(lane, [&] {
    if (!lane.team) lane.team.emplace(team().lead().device(), settings_, warn_);
    lane.team->allow_compiling(may_compile);
    const auto allow = [](DeviceTeam* own) { own->allow_compiling(true); };
    const std::unique_ptr<DeviceTeam, decltype(allow)> until_loaded(&*lane.team);
    try {
      outcome = lane.team->build_kernels(representative, *job);
    } catch (const NotCompiled&) {
      outcome = Outcome::declined(kNotInCache);
    }
  });
  return outcome;
}

bool Offloader::is_usable() {
  if (unavailable_ != nullptr) return false;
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

void Offloader::do_without_device(const std::string& cause) {
  if (!started_ && unavailable_ == nullptr) retire(kNoDevice, std::runtime_error(cause));
}

Outcome Offloader::run_in_lane(Lane& lane, const Routine& routine, Job& job, const Shares& shares,
                               double asked_at) {
  if (!is_usable()) return Outcome::declined(unavailable_);
  DeviceTeam& team = *lane.team;
  team.lead().device().pool.spare_cores(shares.spares_cores);
  Outcome outcome;
  double waited = std::max(0.0, lane.ready_at - asked_at);
  if (team.is_new(routine, shares)) {
    start_up(lane, [&] { outcome = team.build_kernels(routine, job); });
    waited = lane.ready_at - asked_at;
    // Some drivers finish compiling at a kernel's first launch.
    const HandlerGuard guard;
    if (outcome.is_complete()) outcome = team.run(routine, job, shares);
    std::atexit(stop_at_exit);
  } else {
    outcome = team.run(routine, job, shares);
  }
  if (team.lead().keeps_failing()) unavailable_ = "the device kept failing";
  outcome.start_up_seconds = waited;
  if (job.demand().thin && outcome.use.bytes_reused > 0) lane.thread.expect_another();
  last_used_at_ = steady_seconds();
  return outcome;
}

// Other programs may want the device's memory. The lane that was used last is the last to come here. Returns
// whether the lane still keeps operands.
bool Offloader::rest(Lane& lane) {
  if (!lane.team || unavailable_ != nullptr) return false;
  const double idle_seconds = std::chrono::duration<double>(SerialThread::kIdleDelay).count();
  if (callers_ == 0 && steady_seconds() - last_used_at_ >= idle_seconds) {
    lane.team->release_memory();
    if (last_used_at_.exchange(0) != 0 && presence_ != nullptr) presence_->mark_device_in_use(false);
  }
  return lane.team->lead().device().kept.evict_idle();
}

// A driver that never opens the device, or never builds a kernel, must not hold up the exit for ever. A build gets
// its full time, because a compiler that is merely slow aborts if the exit handlers run beside it.
void Offloader::stop_for_exit() {
  const bool was_available = unavailable_.exchange("the program is exiting") == nullptr;
  if (!was_available || !started_ || is_in_child() || is_own_thread(gettid())) return;
  std::call_once(thread_made_, [] {});  // Waits for a caller that is starting the threads, or keeps it from it.
  for (int i = 0; i < lane_count_; ++i) {
    while (!lanes_[i]->thread.wait_for_posted(kPatienceAtExit) && !lanes_[i]->is_hung()) {
      if (opening_ != Opening::over) return;
    }
  }
}

}  // namespace blastoff
