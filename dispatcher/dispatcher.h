#pragma once

#include "core/engine_api.h"
#include "dispatcher/offloader.h"

namespace blastoff {

// Takes a call from the shim through decision, device, recovery and log. The methods are those of EngineApi.
class Dispatcher {
 public:
  explicit Dispatcher(Settings settings);

  double gate(RoutineId routine) const;
  Verdict offer(const Request& request);
  void forwarded(const Request& request, const Verdict& verdict);
  void warn(const char* message) { log_.warn(message); }

 private:
  // With the reason for the decision.
  std::pair<Outcome, const char*> try_device(const Call& call);

  Settings settings_;
  Log log_;
  Offloader offloader_;
};

}  // namespace blastoff
