#include "dispatcher/dispatcher.h"

#include <bit>
#include <utility>

#include "host/exceptions.h"
#include "prepare/inside_engine.h"

namespace blastoff {
namespace {

// For a call that a rule sends to the device. The cost model waits no longer than the call would gain.
constexpr Patience kPatience{.opening_seconds = 10, .building_seconds = 60};
constexpr double kLeastLoggedWait = 1e-3;

}  // namespace

Dispatcher::Dispatcher(const Surroundings& surroundings)
    : settings_(*new Settings(read_settings(surroundings))),
      log_(*new Log(settings_)),
      models_(*new ModelStore(settings_, surroundings.own_folder)),
      presence_(*new Presence(settings_.cache_dir)),
      offloader_(*new Offloader(settings_, std::bind_front(&Log::warn, &log_), kPatience, &presence_)),
      preparer_(settings_, models_, offloader_, surroundings.own_folder, std::bind_front(&Log::warn, &log_),
                std::bind_front(&Log::note_profile, &log_)),
      feedback_(settings_, models_, preparer_.backlog(), presence_, std::bind_front(&Log::note_profile, &log_)),
      router_(settings_, log_, offloader_, preparer_, feedback_, presence_),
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
  bool was_run = false;

  // Once output is being written, failures come back as outcomes. So an exception has left the output untouched.
  attempt([&] {
    // 1. Decide.
    job = make_job(request.call);
    const Decision decision = router_.decide(request, *job, caller, directs_rounding, note);
    only_decided = !decision.offload && (note.forecast.would_offload || note.forecast.start_up_seconds == 0);

    // 2. Prepare. Only a call that is to be offloaded waits for anything.
    const bool is_modelled = decision.needs_models && !settings_.dry_run;
    if (is_modelled) router_.prepare_for(request, decision, caller, note);
    const char* obstacle = decision.reason;
    if (decision.offload) {
      const Stopwatch waited;
      obstacle = router_.await_device(request, decision, note, caller);
      if (waited.seconds() > kLeastLoggedWait && offloader_.unavailable() == nullptr)
        note.forecast.start_up_seconds += waited.seconds();
    }

    // 3. Run.
    was_run = obstacle == nullptr;
    if (was_run) caller.call_watch.note_offload();
    if (is_modelled) note.timing_weight = caller.call_watch.begin(note.forecast.cpu_seconds);
    outcome = was_run ? run(request, *job, decision.shares, caller) : Outcome::declined(obstacle);
    note.reason = outcome.is_complete() ? decision.reason : outcome.reason;
    note.forecast.start_up_seconds += outcome.start_up_seconds;
    note.keeps_an_input = decision.shares.keeps_an_input();
    if (note.keeps_an_input && (outcome.is_complete() || note.forecast.would_offload))
      ReuseLedger::of_this_thread().note_offload(decision.shares.keeping, outcome.inspections,
                                                 caller.accounts.reuse_allowance);
  });

  if (was_run && note.timing_weight > 0) {
    attempt([&] { feedback_.after_device(request, note, outcome, caller); });
    note.timing_weight = 0;
  }

  if (!outcome.wrote_output) {
    offloader_.stand_aside();
    caller.is_in_pretended_offload = logs && note.forecast.would_offload;
    caller.is_in_deferred_call |= note.is_deferred;
    // Deciding is not the CPU's time, but a failed attempt and a calibration are part of the call's.
    if (logs && only_decided) note.start_time = caller.own_seconds();
    const bool watches_spin = offloader_.is_open() && calling_threads_ == 1;
    Reply reply{
        .wants_no_more_calls = !logs && offloader_.unavailable() != nullptr,
        .wants_report = logs || watches_spin || note.timing_weight > 0 || note.loads_drivers || note.is_deferred};
    reply.note = std::bit_cast<decltype(reply.note)>(note);
    return reply;
  }

  // 4. Recover, and record. Neither needs memory.
  const InsideEngine inside;
  job->finish_on_cpu(request.cpu);
  if (!outcome.is_complete()) note.reason = "the device stopped midway and the CPU finished";
  if (logs) note.forecast.cpu_seconds = feedback_.seconds_saved_from(request, note);
  record(request, note, caller, outcome.is_complete(), std::move(outcome.use));
  return {.done = true, .returned = outcome.returned};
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
  if (shares.copies_little || calling_threads_ > 1 || request.cpu.gemm.address == nullptr)
    return offloader_.run(routine, job, shares);
  const CpuLibrary& library = models_.library_of(request.cpu.gemm);
  if (!library.uses_openmp() && !caller.spin_watch.should_park(steady_seconds()))
    return offloader_.run(routine, job, shares);

  // A fork waits for parking to end, and a driver's compiler may fork. So parking has a time limit.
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
  caller.is_in_deferred_call &= !note.is_deferred;
  // A small call, which comes here only to be logged, wakes no thread.
  if (note.forecast.work >= default_least_work(request.call.routine().id))
    caller.spin_watch.note_cpu_call(steady_seconds());
  const Stopwatch extra;
  if (note.timing_weight > 0) attempt([&] { feedback_.after_cpu(request, note, caller); });
  if (note.loads_drivers) {
    router_.await_drivers();
    note.forecast.start_up_seconds += extra.seconds();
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
