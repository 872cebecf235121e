#pragma once

#include "dispatcher/call_watch.h"
#include "dispatcher/census.h"
#include "dispatcher/reuse_ledger.h"
#include "dispatcher/spin_watch.h"
#include "log/log.h"
#include "prepare/learner.h"
#include "prepare/preparer.h"

namespace blastoff {

// What the engine remembers of one thread of the program.
struct CallerState {
  Accounts accounts;
  Census::Member member;
  CallWatch call_watch;
  SpinWatch spin_watch;
  bool has_called = false;
  // A forwarded LAPACK routine makes calls that come back through the shim. Their time is in their own records, so
  // it is left out of the thread's clock.
  double recorded_seconds = 0;
  // In a dry run, the calls inside a routine that would have been offloaded would not have been made.
  bool is_in_pretended_offload = false;
  // A LAPACK call that the device would win is running on the CPU. Its inner calls must not count a second time.
  bool is_in_deferred_call = false;

  double own_seconds() const { return steady_seconds() - recorded_seconds; }
};

// Takes a call from the shim through decision, device, recovery and log. The methods are those of EngineApi.
class Dispatcher {
 public:
  explicit Dispatcher(const Surroundings& surroundings);

  Gate gate(RoutineId routine);
  const char* cpu_blas() const { return settings_.cpu_blas.c_str(); }
  Reply offer(const Request& request, CallerState& caller, bool directs_rounding);
  void forwarded(const Request& request, const Reply& reply, CallerState& caller);
  void warn(const char* message) { log_.warn(message); }
  void main_thread_exits() { offloader_.stop_for_exit(); }
  void exits_without_a_call() { log_.write_empty_summary(); }
  void main_thread_left() { offloader_.main_thread_left(); }

 private:
  // What must be kept of a call until it is recorded.
  struct Note {
    Forecast forecast{};
    const char* reason = kNoHostMemory;
    double start_time = 0;
    float hoped_gpu_seconds = 0;
    int blas_threads = 1;
    RoutineId kernels{};    // The routine whose kernels the call needs.
    int timing_weight = 0;  // As CallWatch gives it.
    bool lacks_kernels = false;
    bool lacks_timings = false;
    bool loads_drivers = false;
    bool is_deferred = false;

    Backlog::Need need(const Request& request) const {
      return {request.call.routine().id, kernels, request.cpu, blas_threads, lacks_kernels, lacks_timings};
    }
  };

  Decision decide_when_prepared(const Request& request, const Job& job, CallerState& caller, bool directs_rounding,
                                Note& note);
  Rentals rentals_of(const Request& request, const Job& job, const Models& models, CallerState& caller);
  Crowd crowd_around(CallerState& caller, const Models& models);
  void prepare_for(const Request& request, const Decision& decision, const CallerState& caller, Note& note);
  const char* await_device(const Request& request, const Decision& decision, const Note& note,
                           const CallerState& caller);
  bool has_device_to_itself(const CallerState& caller) const;
  void learn_from_cpu(const Request& request, const Note& note, CallerState& caller);
  void learn_from_device(const Request& request, const Note& note, const Outcome& outcome, bool keeps_an_input,
                         CallerState& caller);
  void complete_dry_run(Decision& decision);
  Outcome run(const Request& request, Job& job, const Shares& shares, CallerState& caller);
  Outcome run_on_devices(const Request& request, Job& job, const Shares& shares, CallerState& caller);
  void record(const Request& request, const Note& note, CallerState& caller, bool offloaded = false,
              DeviceUse use = {});

  // These register fork and exit handlers, so they must stay even if a later member cannot be made.
  Settings& settings_;
  Log& log_;
  ModelStore& models_;
  Presence& presence_;
  Census& census_;
  Offloader& offloader_;
  Preparer preparer_;
  Learner learner_;
  std::string problems_warning_;
  std::atomic<Index> calling_threads_{0};   // Threads that have ended still count.
  std::atomic<bool> has_offloaded_{false};  // By the cost model.
  enum class Tracking : std::uint8_t { untried, trying, works, fails };
  std::atomic<Tracking> tracking_{Tracking::untried};
  std::atomic<int> copying_cpus_{1};
  std::atomic<bool> has_pretended_to_start_{false};
};

}  // namespace blastoff
