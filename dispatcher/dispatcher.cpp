#include "dispatcher/dispatcher.h"

#include "core/split.h"
#include "cpu_fallback/cpu_level3.h"
#include "cpu_fallback/lapack_finisher.h"
#include "host/exceptions.h"
#include "prepare/inside_engine.h"

namespace blastoff {
namespace {

// A forwarded LAPACK routine makes calls that come back through the shim. Their time is in their own records, so it
// is left out of the thread's clock.
constinit thread_local double recorded_seconds = 0;
// In a dry run, those of a routine that would have been offloaded would not have been made.
constinit thread_local bool is_in_call_that_would_be_offloaded = false;

double own_seconds() { return steady_seconds() - recorded_seconds; }

// Does a task, or what is left of one, without allocating.
struct CpuFinisher {
  const Request& request;

  void operator()(const Update& update) const { run_on_cpu(request.gemm, update); }
  void operator()(const Solve& solve) const { run_on_cpu(request.gemm, solve); }
  void operator()(const Batches& batches) const {
    for (const Batch& batch : batches) run_on_cpu(request.gemm, batch);
  }
  void operator()(const Factorization& rest) const { LapackFinisher(request.routine, request.gemm, rest).finish(); }
  // These are written whole or not at all, so the shim forwards them after a failure.
  void operator()(const VectorJob&) const {}
  void operator()(const Spectrum&) const {}
};

bool can_recover(const Request& request, const Task& task) {
  const auto* factorization = std::get_if<Factorization>(&task);
  return factorization == nullptr || LapackFinisher(request.routine, request.gemm, *factorization).is_possible();
}

}  // namespace

Dispatcher::Dispatcher(const Surroundings& surroundings)
    : settings_(*new Settings(read_settings(surroundings))),
      log_(*new Log(settings_)),
      models_(*new Models(settings_, surroundings.own_folder)),
      offloader_(*new Offloader(settings_, [this](const std::string& message) { log_.warn(message); })),
      router_(settings_, models_, offloader_, [this](const std::string& message) { log_.warn(message); }),
      problems_warning_("every call stays on the CPU: " + settings_.problems) {}

// A process that makes no call, and so asks for no gate, has no use for a warning.
Gate Dispatcher::gate(RoutineId routine) {
  if (!settings_.problems.empty()) log_.warn(problems_warning_);
  const double least = least_offloaded_work(settings_.rules, routine);
  return {log_.wants_every_call() ? 0 : least, std::max(least, default_least_work(routine))};
}

// Outside `try_device` nothing here allocates, so nothing is thrown once output has been written.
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
  for (const Remainder& rest : execution.remaining) rest.for_each_task(CpuFinisher{request});
  if (request.call.has(Parameter::lwork)) report_optimal_workspace(request.routine, request.call);

  const bool completed = outcome.is_complete();
  record(request, forecast, completed ? decision.reason : "the device stopped midway and the CPU finished",
         own_seconds() - offered_at, completed, std::move(outcome.use));
  return {.done = true, .returned = execution.returned};
}

// Once output is being written, failures come back as outcomes. So an exception has left it untouched.
std::pair<Decision, Outcome> Dispatcher::try_device(const Request& request) {
  Decision decision;
  Outcome outcome = Outcome::declined(kNoHostMemory);
  attempt([&] {
    const Job job = to_job(request.call);
    decision = router_.decide(request, job, log_.wants_every_call());
    if (!decision.offload) {
      outcome = Outcome::declined(decision.reason);
    } else if (!can_recover(request, job.task)) {
      outcome = Outcome::declined("the CPU's LAPACK lacks a routine that recovery would need");
    } else {
      outcome = run_in_shares(request, job.task, decision.shares);
    }
  });
  return {std::move(decision), std::move(outcome)};
}

Outcome Dispatcher::run_in_shares(const Request& request, const Task& task, const Shares& shares) {
  const Routine& routine = request.call.routine();
  const std::vector<Part> parts =
      shares.cpu > 0 ? split_task(task, {1 - shares.cpu, shares.cpu}) : std::vector<Part>{};
  if (parts.size() < 2) return offloader_.run(routine, task, shares);

  Outcome on_cpu{.use = {.device = "CPU", .kernel = ""}};
  Outcome on_devices = Outcome::all_left(parts[0].task);
  const auto do_cpu_part = [&] {
    const InsideEngine inside;
    std::visit(CpuFinisher{request}, parts[1].task);
    on_cpu.execution.wrote_output = true;
  };
  attempt([&] { on_devices.update(offloader_.run(routine, parts[0].task, shares, do_cpu_part)); });
  if (!on_cpu.execution.wrote_output) return on_devices;
  Outcome whole;
  add_part(whole, std::move(on_devices), parts[0].share);
  add_part(whole, std::move(on_cpu), parts[1].share);
  return whole;
}

// Output may have been written, so this must neither allocate nor throw.
void Dispatcher::record(const Request& request, const Forecast& forecast, const char* reason, double seconds,
                        bool offloaded, DeviceUse use) {
  if (!log_.wants_every_call()) return;
  recorded_seconds += seconds;
  const Call& call = request.call;
  CallRecord record{.routine = call.routine().name.data(),
                    .symbol = request.symbol,
                    .work = forecast.work,
                    .offloaded = offloaded,
                    .reason = reason,
                    .seconds = seconds,
                    .start_up_seconds = forecast.would_offload ? 0 : forecast.start_up_seconds,
                    .predicted_cpu_seconds = forecast.cpu_seconds,
                    .predicted_gpu_seconds = forecast.gpu_seconds,
                    .is_profile_measured = forecast.is_measured,
                    .would_offload = forecast.would_offload,
                    .predicted_start_up_seconds = forecast.would_offload ? forecast.start_up_seconds : 0,
                    .use = std::move(use)};
  // gemm_batch gets the sizes of its first group.
  const Call& sized = call[Parameter::groups] > 0 ? call.group(0) : call;
  for (const Parameter parameter : call.routine().signature().parameters) {
    if (is_size(parameter) && !is_list(sized.operation(), parameter))
      record.sizes.add(name_of(parameter), sized[parameter]);
  }
  log_.record(std::move(record));
}

void Dispatcher::forwarded(const Request& request, const Verdict& verdict) {
  is_in_call_that_would_be_offloaded = false;
  Forecast forecast = verdict.forecast;
  if (verdict.follow_up.any()) forecast.start_up_seconds += router_.follow_up(request, verdict.follow_up);
  record(request, forecast, verdict.reason, own_seconds() - verdict.start_time);
}

}  // namespace blastoff
