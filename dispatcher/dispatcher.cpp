#include "dispatcher/dispatcher.h"

#include <bit>
#include <utility>

#include "host/exceptions.h"
#include "prepare/inside_engine.h"

namespace blastoff {

Dispatcher::Dispatcher(const Surroundings& surroundings)
    : settings_(*new Settings(read_settings(surroundings))),
      log_(*new Log(settings_)),
      models_(*new ModelStore(settings_, surroundings.own_folder)),
      offloader_(*new Offloader(settings_, [this](const std::string& message) { log_.warn(message); })),
      preparer_(settings_, models_, offloader_, [this](const std::string& message) { log_.warn(message); }),
      problems_warning_("every call stays on the CPU: " + settings_.problems) {}

// A process that makes no call, and so asks for no gate, has no use for a warning.
Gate Dispatcher::gate(RoutineId routine) {
  if (!settings_.problems.empty()) log_.warn(problems_warning_);
  const double least = least_offloaded_work(settings_.rules, routine);
  return {log_.wants_every_call() ? 0 : least, std::max(least, default_least_work(routine))};
}

Reply Dispatcher::offer(const Request& request, CallerState& caller, bool directs_rounding) {
  if (InsideEngine::is_this_thread() || caller.is_in_pretended_offload) return {};
  const bool logs = log_.wants_every_call();
  Note note{.start_time = logs ? caller.own_seconds() : 0};
  if (!std::exchange(caller.has_called, true)) ++calling_threads_;
  std::unique_ptr<Job> job;
  Outcome outcome;
  bool only_decided = true;

  // Once output is being written, failures come back as outcomes. So an exception has left the output untouched.
  attempt([&] {
    // 1. Decide.
    job = make_job(request.call);
    const Decision decision = decide_when_prepared(request, *job, caller, directs_rounding);
    note.forecast = decision.forecast;
    only_decided = !decision.offload && (note.forecast.would_offload || note.forecast.start_up_seconds == 0);
    note.after_call[1] = decision.after_call;
    if (decision.before_call != Wish::nothing) {
      const Stopwatch stopwatch;
      note.after_call[0] =
          preparer_.grant(decision.before_call, request.call.routine(), request.cpu, caller.accounts);
      if (decision.offload) note.forecast.start_up_seconds += stopwatch.seconds();
    }

    // 2. Run.
    outcome = decision.offload ? run(request, *job, decision.shares, caller) : Outcome::declined(decision.reason);
    note.reason = outcome.is_complete() ? decision.reason : outcome.reason;
    note.forecast.start_up_seconds += outcome.start_up_seconds;
  });

  if (!outcome.wrote_output) {
    offloader_.stand_aside();
    caller.is_in_pretended_offload = logs && note.forecast.would_offload;
    // Deciding is not the CPU's time, but a failed attempt and a calibration are part of the call's.
    if (logs && only_decided) note.start_time = caller.own_seconds();
    const bool watches_spin = offloader_.is_open() && calling_threads_ == 1;
    Reply reply{.wants_no_more_calls = !logs && offloader_.unavailable() != nullptr,
                .wants_report = logs || watches_spin || note.after_call != decltype(note.after_call){}};
    reply.note = std::bit_cast<decltype(reply.note)>(note);
    return reply;
  }

  // 3. Recover, and record. Neither allocates.
  const InsideEngine inside;
  job->finish_on_cpu(request.cpu);
  if (!outcome.is_complete()) note.reason = "the device stopped midway and the CPU finished";
  record(request, note, caller, outcome.is_complete(), std::move(outcome.use));
  return {.done = true, .returned = outcome.returned};
}

// Each first wish is granted once at most, because granting it changes the situation.
Decision Dispatcher::decide_when_prepared(const Request& request, const Job& job, CallerState& caller,
                                          bool directs_rounding) {
  const Routine& routine = request.call.routine();
  const char* ends_early = job.demand().work >= default_least_work(routine.id) ? job.ends_early() : nullptr;
  bool has_tried_calibrating = false;
  bool has_tried_timing = false;
  double waited_seconds = 0;
  while (true) {
    Situation situation = preparer_.situation_for(routine, request.cpu.gemm);
    situation.accounts = caller.accounts;
    situation.ends_early = ends_early;
    situation.is_early = request.is_early;
    situation.directs_rounding = directs_rounding;
    situation.has_tried_calibrating = has_tried_calibrating;
    situation.has_tried_timing = has_tried_timing;
    Decision decision = decide(settings_, routine, job.demand(), situation);

    const Wish wish = decision.first;
    if (wish == Wish::nothing) {
      caller.accounts = decision.accounts;
      if (settings_.dry_run) complete_dry_run(decision);
      decision.forecast.start_up_seconds += waited_seconds;
      return decision;
    }
    const Stopwatch stopwatch;
    preparer_.grant(wish, routine, request.cpu, caller.accounts);
    if (wish != Wish::probe_cache && !settings_.dry_run) waited_seconds += stopwatch.seconds();
    has_tried_calibrating |= wish == Wish::calibrate;
    has_tried_timing |= wish == Wish::time_routine;
  }
}

void Dispatcher::complete_dry_run(Decision& decision) {
  if (decision.needs_models && !decision.forecast.is_measured)
    log_.warn("this dry run has no profile, so it assumes a fast CPU and a fast GPU; try BLASTOFF_PROFILE=h100");
  if (!decision.forecast.would_offload) return;
  decision.reason = kWouldOffload;
  if (has_pretended_to_start_.exchange(true)) decision.forecast.start_up_seconds = 0;
}

Outcome Dispatcher::run(const Request& request, Job& job, const Shares& shares, CallerState& caller) {
  const Routine& routine = request.call.routine();
  if (!job.can_finish_on(request.cpu))
    return Outcome::declined("the CPU's LAPACK lacks a routine that recovery would need");
  const std::vector<JobPart> parts =
      shares.cpu > 0 ? job.split({1 - shares.cpu, shares.cpu}) : std::vector<JobPart>{};
  if (parts.empty()) return run_on_devices(request, job, shares, caller);

  Outcome on_devices = Outcome::declined(kNoHostMemory);
  Outcome on_cpu{.use = {.device = "CPU", .kernel = ""}};
  const auto do_cpu_part = [&](const std::future<void>& /*done*/) {
    const InsideEngine inside;
    parts[1].job->finish_on_cpu(request.cpu);
    on_cpu.wrote_output = true;
  };
  attempt([&] { on_devices = offloader_.run(routine, *parts[0].job, shares, do_cpu_part); });
  if (!on_cpu.wrote_output) return on_devices;
  Outcome whole;
  add_part(whole, std::move(on_devices), parts[0].share);
  add_part(whole, std::move(on_cpu), parts[1].share);
  return whole;
}

Outcome Dispatcher::run_on_devices(const Request& request, Job& job, const Shares& shares, CallerState& caller) {
  const Routine& routine = request.call.routine();
  // Another thread's long call might be using the CPU BLAS's threads, and parking would wait for its end.
  if (calling_threads_ > 1 || request.cpu.gemm.address == nullptr ||
      !caller.spin_watch.should_park(steady_seconds()))
    return offloader_.run(routine, job, shares);

  // A fork waits for parking to end, and a driver's compiler may fork. So parking has a time limit.
  const CpuLibrary& library = models_.library_of(request.cpu.gemm);
  const auto park = [this, &library](const std::future<void>& done) {
    library.park_threads_during([this, &done] {
      poll(done);
      if (done.wait_for(std::chrono::seconds(1)) == std::future_status::ready) offloader_.vacate_cpus();
    });
  };
  Outcome outcome = offloader_.run(routine, job, shares, park);
  caller.spin_watch.note_parking(steady_seconds());
  return outcome;
}

void Dispatcher::forwarded(const Request& request, const Reply& reply, CallerState& caller) {
  auto note = std::bit_cast<Note>(reply.note);
  caller.is_in_pretended_offload = false;
  // A small call, which comes here only to be logged, wakes no thread.
  if (note.forecast.work >= default_least_work(request.call.routine().id))
    caller.spin_watch.note_cpu_call(steady_seconds());
  for (const Wish wish : note.after_call) {
    if (wish == Wish::nothing) continue;
    const Stopwatch stopwatch;
    attempt([&] { preparer_.grant(wish, request.call.routine(), request.cpu, caller.accounts); });
    note.forecast.start_up_seconds += stopwatch.seconds();
  }
  record(request, note, caller);
}

void Dispatcher::record(const Request& request, const Note& note, CallerState& caller, bool offloaded,
                        DeviceUse use) {
  if (!log_.wants_every_call()) return;
  const Call& call = request.call;
  const Forecast& forecast = note.forecast;
  const double seconds = caller.own_seconds() - note.start_time;
  caller.recorded_seconds += seconds;
  CallRecord record{.routine = call.routine().name.data(),
                    .symbol = request.symbol,
                    .work = forecast.work,
                    .offloaded = offloaded,
                    .reason = note.reason,
                    .seconds = seconds,
                    .start_up_seconds = forecast.would_offload ? 0 : forecast.start_up_seconds,
                    .predicted_cpu_seconds = forecast.cpu_seconds,
                    .predicted_gpu_seconds = forecast.gpu_seconds,
                    .is_profile_measured = forecast.is_measured,
                    .would_offload = forecast.would_offload,
                    .predicted_start_up_seconds = forecast.would_offload ? forecast.start_up_seconds : 0,
                    .use = std::move(use)};
  // gemm_batch gets the sizes of its first group.
  for (const Parameter& size : call.parameters()) {
    if (size.kind != Kind::size || (size.is_list && call.group_count() <= 0)) continue;
    record.sizes.add(size.name.data(), size.is_list ? call.integer_at(size, call.address(size)) : call[size]);
  }
  log_.record(std::move(record));
}

}  // namespace blastoff
