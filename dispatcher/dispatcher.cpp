#include "dispatcher/dispatcher.h"

#include <chrono>

#include "cpu_fallback/cpu_level3.h"
#include "policy/size_rule.h"

namespace blastoff {
namespace {

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void finish_on_cpu(const CpuFunction& gemm, const Task& task) {
  if (const auto* update = std::get_if<Update>(&task)) run_on_cpu(gemm, *update);
  if (const auto* solve = std::get_if<Solve>(&task)) run_on_cpu(gemm, *solve);
  if (const auto* batches = std::get_if<Batches>(&task)) {
    for (const Batch& batch : *batches) run_on_cpu(gemm, batch);
  }
}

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
  const auto [outcome, reason] = try_device(request.call);
  const Execution& execution = outcome.execution;
  if (!execution.wrote_output) return {false, execution.stopped_because, start_time};
  for (const Task& task : execution.remaining) finish_on_cpu(request.gemm, task);

  const bool completed = execution.stopped_because == nullptr;
  log_.record({request.call, request.symbol, completed ? reason : "the device stopped midway and the CPU finished",
               now() - start_time, completed ? &outcome.use : nullptr});
  return {true, reason, start_time, execution.returned};
}

// Once output is being written, failures come back as outcomes. So what is caught here has left it untouched.
std::pair<Outcome, const char*> Dispatcher::try_device(const Call& call) {
  try {
    const Job job = to_job(call);
    const Decision decision = decide(settings_, call.routine().id, job);
    return {decision.offload ? offloader_.run(call.routine(), job.task) : Outcome::declined(decision.reason),
            decision.reason};
  } catch (const std::exception&) {
    constexpr const char* kReason = "the process is out of memory or threads";
    log_.warn(kReason);
    return {Outcome::declined(kReason), kReason};
  }
}

void Dispatcher::forwarded(const Request& request, const Verdict& verdict) {
  log_.record({request.call, request.symbol, verdict.reason, now() - verdict.start_time, nullptr});
}

}  // namespace blastoff
