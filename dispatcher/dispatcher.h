#pragma once

#include "dispatcher/router.h"
#include "log/log.h"

namespace blastoff {

// Takes a call from the shim through decision, device, recovery and log. The methods are those of EngineApi.
class Dispatcher {
 public:
  explicit Dispatcher(const Surroundings& surroundings);

  Gate gate(RoutineId routine);
  const char* cpu_blas() const { return settings_.cpu_blas.c_str(); }
  Verdict offer(const Request& request);
  void forwarded(const Request& request, const Verdict& verdict);
  void warn(const char* message) { log_.warn(message); }
  void main_thread_exits() { offloader_.stop_for_exit(); }
  void exits_without_a_call() { log_.write_empty_summary(); }
  void main_thread_left() { offloader_.main_thread_left(); }

 private:
  std::pair<Decision, Outcome> try_device(const Request& request);
  Outcome run_in_shares(const Request& request, const Task& task, const Shares& shares);
  void record(const Request& request, const Forecast& forecast, const char* reason, double seconds,
              bool offloaded = false, DeviceUse use = {});

  // These register fork and exit handlers, so they must stay even if a later member cannot be made.
  Settings& settings_;
  Log& log_;
  Models& models_;
  Offloader& offloader_;
  Router router_;
  std::string problems_warning_;
};

}  // namespace blastoff
