#pragma once

#include "dispatcher/copy_router.h"
#include "dispatcher/router.h"

namespace blastoff {

// Takes a call from the shim through decision, device, recovery and log. The methods are those of EngineApi.
class Dispatcher {
 public:
  explicit Dispatcher(const Surroundings& surroundings);

  Gate gate(RoutineId routine);
  const char* cpu_blas() const { return settings_.cpu_blas.c_str(); }
  Reply offer(const Request& request, CallerState& caller, bool directs_rounding);
  void forwarded(const Request& request, const Reply& reply, CallerState& caller);
  bool copy(const CopyRequest& request) { return copy_router_.copy(request); }
  void warn(const char* message) { log_.warn(message); }
  void main_thread_exits() { offloader_.stop_for_exit(); }
  void exits_without_a_call() { log_.write_empty_summary(); }
  void main_thread_left() { offloader_.main_thread_left(); }

 private:
  Outcome run(const Request& request, Job& job, const Shares& shares, CallerState& caller);
  Outcome run_on_devices(const Request& request, Job& job, const Shares& shares, CallerState& caller);
  void record(const Request& request, const Note& note, CallerState& caller, bool offloaded = false,
              DeviceUse use = {});

  // These register fork and exit handlers, so they must stay even if a later member cannot be made.
  Settings& settings_;
  Log& log_;
  ModelStore& models_;
  Presence& presence_;
  Offloader& offloader_;
  Preparer preparer_;
  Feedback feedback_;
  Router router_;
  CopyRouter copy_router_{settings_, models_};
  std::string problems_warning_;
  std::atomic<Index> calling_threads_{0};  // Threads that have ended still count.
};

}  // namespace blastoff
