// The engine's side of the boundary with the shim.

#include "dispatcher/dispatcher.h"
#include "dispatcher/host_guards.h"

namespace blastoff {
namespace {

// Never destroyed: exit handlers and other threads may still make calls.
Dispatcher& dispatcher() {
  static auto* const instance = new Dispatcher(read_settings(secure_getenv));
  return *instance;
}

double gate(RoutineId routine) {
  const CallerGuard guard;
  return dispatcher().gate(routine);
}

Verdict offer(const Request& request) {
  const CallerGuard guard;
  return dispatcher().offer(request);
}

void forwarded(const Request& request, const Verdict& verdict) {
  const CallerGuard guard;
  dispatcher().forwarded(request, verdict);
}

void warn(const char* message) {
  const CallerGuard guard;
  dispatcher().warn(message);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const EngineApi* blastoff_engine_api() {
  static constexpr EngineApi kApi{gate, offer, forwarded, warn};
  try {
    const CallerGuard guard;
    dispatcher();
    return &kApi;
  } catch (const std::exception&) {
    return nullptr;
  }
}

}  // namespace blastoff
