#include "dispatcher/dispatcher.h"

#include "core/split.h"
#include "cpu_fallback/cpu_level3.h"
#include "cpu_fallback/lapack_finisher.h"
#include "dispatcher/inside_engine.h"
#include "dispatcher/last_thread.h"

namespace blastoff {
namespace {

constexpr const char* kOutOfResources = "the process is out of memory or threads";

// A forwarded LAPACK routine makes calls that come back through the shim. Their time is in their own records, so it
// is left out of the thread's clock.
constinit thread_local double recorded_seconds = 0;
// In a dry run, those of a routine that would have been offloaded would not have been made.
constinit thread_local bool is_in_call_that_would_be_offloaded = false;

double own_seconds() { return steady_seconds() - recorded_seconds; }

void finish_on_cpu(const Request& request, const Task& task) {
  const CpuFunction& gemm = request.gemm;
  if (const auto* rest = std::get_if<Factorization>(&task)) LapackFinisher(request.routine, gemm, *rest).finish();
  if (const auto* update = std::get_if<Update>(&task)) run_on_cpu(gemm, *update);
  if (const auto* solve = std::get_if<Solve>(&task)) run_on_cpu(gemm, *solve);
  if (const auto* batches = std::get_if<Batches>(&task)) {
    for (const Batch& batch : *batches) run_on_cpu(gemm, batch);
  }
}

}  // namespace

Dispatcher::Dispatcher(const Surroundings& surroundings)
    : settings_(read_settings(surroundings)),
      log_(settings_),
      models_(settings_, surroundings.own_folder),
      offloader_(settings_, [this](const std::string& message) { log_.warn(message); }),
      router_(settings_, models_, offloader_, [this](const std::string& message) { log_.warn(message); }),
      problems_warning_("every call stays on the CPU: " + settings_.problems) {}

// A process that makes no call, and so asks for no gate, has no use for a warning.
Gate Dispatcher::gate(RoutineId routine) {
  if (!settings_.problems.empty()) log_.warn(problems_warning_);
  const double least = least_offloaded_work(settings_.rules, routine);
  return {log_.wants_every_call() ? 0 : least, std::max(least, default_least_work(routine))};
}

void Dispatcher::main_thread_left() {
  try {
    exit_after_hosts_last_thread();
  } catch (const std::exception&) {
    offloader_.stop_for_exit();  // No thread could be made, so let none be made for the device either.
  }
}

Verdict Dispatcher::offer(const Request& request) {
  if (InsideEngine::is_this_thread() || is_in_call_that_would_be_offloaded) return {};
  const bool logs = log_.wants_every_call();
  const double offered_at = logs ? own_seconds() : 0;
  auto [decision, outcome] = try_device(request);
  const Execution& execution = outcome.execution;
  Forecast& forecast = decision.forecast;
  forecast.start_up_seconds += outcome.start_up_seconds;
  if (!execution.wrote_output) {
    offloader_.stand_aside();
    is_in_call_that_would_be_offloaded = logs && forecast.would_offload;
    // Deciding is not the CPU's time, but a failed attempt and a calibration are part of the call's.
    const bool only_decided = !decision.offload && (forecast.would_offload || forecast.start_up_seconds == 0);
    return {.wants_no_more_calls = !logs && offloader_.unavailable() != nullptr,
            .wants_report = logs || decision.follow_up.any(),
            .follow_up = decision.follow_up,
            .reason = execution.stopped_because,
            .start_time = logs && only_decided ? own_seconds() : offered_at,
            .forecast = forecast};
  }
  const InsideEngine inside;
  for (const Task& task : execution.remaining) finish_on_cpu(request, task);
  if (request.call.has(Parameter::lwork)) report_optimal_workspace(request.routine, request.call);

  const bool completed = outcome.is_complete();
  record({request.call, request.symbol,
          completed ? decision.reason : "the device stopped midway and the CPU finished",
          own_seconds() - offered_at, forecast, completed, outcome.use});
  return {.done = true, .returned = execution.returned};
}

// Once output is being written, failures come back as outcomes. So what is caught here has left it untouched.
std::pair<Decision, Outcome> Dispatcher::try_device(const Request& request) {
  try {
    const Job job = to_job(request.call);
    Decision decision = router_.decide(request, job, log_.wants_every_call());
    if (!decision.offload) return {decision, Outcome::declined(decision.reason)};
    const auto* factorization = std::get_if<Factorization>(&job.task);
    if (factorization != nullptr && !LapackFinisher(request.routine, request.gemm, *factorization).is_possible())
      return {decision, Outcome::declined("the CPU's LAPACK lacks a routine that recovery would need")};
    Outcome outcome = run_in_shares(request, job.task, decision.shares);
    return {std::move(decision), std::move(outcome)};  // A copy could throw.
  } catch (const std::exception&) {
    log_.warn(kOutOfResources);
    return {{}, Outcome::declined(kOutOfResources)};
  }
}

Outcome Dispatcher::run_in_shares(const Request& request, const Task& task, const Shares& shares) {
  const Routine& routine = request.call.routine();
  const std::vector<Part> parts =
      shares.cpu > 0 ? split_task(task, {1 - shares.cpu, shares.cpu}) : std::vector<Part>{};
  if (parts.size() < 2) return offloader_.run(routine, task, shares);

  Outcome on_cpu{.use = {.device = "CPU", .kernel = ""}};
  Outcome on_devices = Outcome::declined(kOutOfResources);
  std::vector<Task> whole_part{parts[0].task};
  try {
    on_devices = offloader_.run(routine, parts[0].task, shares, [&] {
      const InsideEngine inside;
      finish_on_cpu(request, parts[1].task);
      on_cpu.execution.wrote_output = true;
    });
  } catch (const std::exception&) {
    log_.warn(kOutOfResources);
  }
  if (!on_cpu.execution.wrote_output) return on_devices;
  if (!on_devices.execution.wrote_output) on_devices.execution.remaining = std::move(whole_part);
  Outcome whole;
  add_part(whole, std::move(on_devices), parts[0].share);
  add_part(whole, std::move(on_cpu), parts[1].share);
  return whole;
}

void Dispatcher::record(const CallRecord& call) {
  recorded_seconds += log_.wants_every_call() ? call.seconds : 0;
  log_.record(call);
}

void Dispatcher::forwarded(const Request& request, const Verdict& verdict) {
  is_in_call_that_would_be_offloaded = false;
  Forecast forecast = verdict.forecast;
  if (verdict.follow_up.any()) forecast.start_up_seconds += router_.follow_up(request, verdict.follow_up);
  record({request.call, request.symbol, verdict.reason, own_seconds() - verdict.start_time, forecast});
}

}  // namespace blastoff
