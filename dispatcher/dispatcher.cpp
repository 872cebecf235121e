#include "dispatcher/dispatcher.h"

#include <chrono>

#include "cpu_fallback/cpu_update.h"
#include "policy/size_rule.h"

namespace blastoff {
namespace {

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

Verdict declined(const char* reason, double start_time) { return {false, reason, start_time}; }

}  // namespace

Dispatcher::Dispatcher(Settings settings)
    : settings_(std::move(settings)), log_(settings_), offloader_(settings_, log_) {
  if (!settings_.problems.empty()) log_.warn("every call stays on the CPU: " + settings_.problems);
}

double Dispatcher::gate(RoutineId routine) const {
  return log_.wants_every_call() ? 0 : least_offloaded_work(settings_, routine);
}

Verdict Dispatcher::offer(const Request& request) {
  const double start_time = now();
  const std::optional<Update> update = to_update(request.call);
  if (!update) return declined("invalid arguments", start_time);
  const Decision decision = decide(settings_, request.call.routine, *update);
  if (!decision.offload) return declined(decision.reason, start_time);

  const Outcome outcome = try_device(*update);
  if (outcome.failure != nullptr && outcome.remaining.empty()) return declined(outcome.failure, start_time);
  for (const Block& block : outcome.remaining) run_on_cpu(request.cpu, update->restricted_to(block));

  const char* reason =
      outcome.failure != nullptr ? "the device failed midway and the CPU finished" : decision.reason;
  log_.record({request.call, request.symbol, reason, now() - start_time,
               outcome.failure != nullptr ? nullptr : &outcome.use});
  return {true, reason, start_time};
}

// Once output is being written, failures come back as outcomes. So what is caught here has left C untouched.
Outcome Dispatcher::try_device(const Update& update) {
  try {
    return offloader_.run(update);
  } catch (const std::exception&) {
    constexpr const char* kReason = "the process is out of memory or threads";
    log_.warn(kReason);
    return {.failure = kReason};
  }
}

void Dispatcher::forwarded(const Request& request, const Verdict& verdict) {
  log_.record({request.call, request.symbol, verdict.reason, now() - verdict.start_time, nullptr});
}

}  // namespace blastoff
