#include "dispatcher/dispatcher.h"

#include <bit>
#include <utility>

#include "host/cpu_share.h"
#include "host/exceptions.h"
#include "host/write_tracker.h"
#include "prepare/inside_engine.h"

namespace blastoff {
namespace {

// How long a driver gets to open the device, for a call that a rule sends there.
constexpr double kPatienceSeconds = 10;
// How much later than predicted the device may be before the cost model's calls go on without it. A named profile
// is there for repeatable routes, and may come from a quicker machine.
constexpr double kGraceSeconds = 0.15;
constexpr double kGraceSecondsIfPinned = 2;
constexpr double kLeastLoggedWait = 1e-3;

double grace_seconds(const Settings& settings) {
  return settings.profile.empty() ? kGraceSeconds : kGraceSecondsIfPinned;
}

}  // namespace

Dispatcher::Dispatcher(const Surroundings& surroundings)
    : settings_(*new Settings(read_settings(surroundings))),
      log_(*new Log(settings_)),
      models_(*new ModelStore(settings_, surroundings.own_folder)),
      presence_(*new Presence(settings_.cache_dir)),
      census_(*new Census(presence_)),
      offloader_(*new Offloader(settings_, std::bind_front(&Log::warn, &log_), kPatienceSeconds, &presence_)),
      preparer_(settings_, models_, offloader_, surroundings.own_folder, std::bind_front(&Log::warn, &log_),
                std::bind_front(&Log::note_profile, &log_)),
      learner_(settings_, models_, std::bind_front(&Log::note_profile, &log_)),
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
  bool keeps_an_input = false;

  // Once output is being written, failures come back as outcomes. So an exception has left the output untouched.
  attempt([&] {
    // 1. Decide.
    job = make_job(request.call);
    const Decision decision = decide_when_prepared(request, *job, caller, directs_rounding, note);
    only_decided = !decision.offload && (note.forecast.would_offload || note.forecast.start_up_seconds == 0);

    // 2. Prepare. Only a call that is to be offloaded waits for anything.
    const bool is_modelled = decision.needs_models && !settings_.dry_run;
    if (is_modelled) prepare_for(request, decision, caller, note);
    const char* obstacle = decision.reason;
    if (decision.offload) {
      const Stopwatch waited;
      obstacle = await_device(request, decision, note, caller);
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
    if (decision.shares.keeps_an_input() && (outcome.is_complete() || note.forecast.would_offload))
      ReuseLedger::of_this_thread().note_offload(decision.shares.keeping, outcome.inspections,
                                                 caller.accounts.reuse_allowance);
    keeps_an_input = decision.shares.keeps_an_input();
  });

  if (was_run && note.timing_weight > 0) {
    attempt([&] { learn_from_device(request, note, outcome, keeps_an_input, caller); });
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
  if (logs)  // The saving is against what such a call really took, where that is known.
    note.forecast.cpu_seconds =
        learner_.seconds_on_cpu(request, note.blas_threads, note.forecast.work).value_or(note.forecast.cpu_seconds);
  record(request, note, caller, outcome.is_complete(), std::move(outcome.use));
  return {.done = true, .returned = outcome.returned};
}

// Each wish is granted once at most, because granting it changes the situation.
Decision Dispatcher::decide_when_prepared(const Request& request, const Job& job, CallerState& caller,
                                          bool directs_rounding, Note& note) {
  const Routine& routine = request.call.routine();
  const Routine& kernels = kernels_routine(routine, job);
  const bool is_large = job.demand().work >= default_least_work(routine.id) || job.demand().thin;
  std::optional<Rentals> rentals;
  const char* objection = is_large ? job.ends_early() : nullptr;
  if (caller.is_in_deferred_call) objection = "it is part of a call that stays on the CPU for now";
  bool has_tried_calibrating = false;
  bool has_tried_timing = false;
  double waited_seconds = 0;
  while (true) {
    Situation situation = preparer_.situation_for(routine, kernels, request.cpu.gemm);
    if (is_large && !request.is_early) situation.crowd = crowd_around(caller, situation.models);
    if (!rentals) rentals = rentals_of(request, job, situation.models, caller);
    situation.rentals = *rentals;
    situation.copying_cpus = copying_cpus_;
    situation.accounts = caller.accounts;
    situation.objection = objection;
    situation.is_early = request.is_early;
    situation.directs_rounding = directs_rounding;
    situation.may_calibrate &= !has_tried_calibrating;
    situation.may_time_routine &= !has_tried_timing;
    Decision decision = decide(settings_, routine, job.demand(), situation);

    if (decision.wish == Wish::nothing) {
      caller.accounts = decision.accounts;
      Census::note_work(caller.member, decision.forecast.cpu_seconds);
      if (settings_.dry_run) complete_dry_run(decision);
      note.forecast = decision.forecast;
      note.forecast.start_up_seconds += waited_seconds;
      if ((*rentals)[0] || (*rentals)[1]) ReuseLedger::of_this_thread().add_rent(decision.rent_seconds);
      note.hoped_gpu_seconds = static_cast<float>(decision.hoped_gpu_seconds);
      note.kernels = kernels.id;
      note.blas_threads = situation.models.threads;
      return decision;
    }
    const Stopwatch stopwatch;
    preparer_.grant(decision.wish, routine, request.cpu, caller.accounts);
    if (!settings_.dry_run) waited_seconds += stopwatch.seconds();
    has_tried_calibrating |= decision.wish == Wish::calibrate;
    has_tried_timing |= decision.wish == Wish::time_routine;
  }
}

// Calls that the engine sees only because of the log must leave no trace.
Rentals Dispatcher::rentals_of(const Request& request, const Job& job, const Models& models, CallerState& caller) {
  constexpr double kShareOfMemory = 0.75;  // The calls need the rest.
  const Demand& demand = job.demand();
  if (settings_.reuse == Reuse::off || demand.cpu_only != nullptr || demand.work == 0 ||
      std::ranges::none_of(demand.inputs, is_large_enough_to_keep))
    return {};
  const RoutineId id = request.call.routine().id;
  const Rule* rule = rule_for(settings_.rules, id, demand.work);
  const Route ruled = rule != nullptr ? rule->route : Route::automatic;
  const bool is_modelled = request.call.work_bound() >= default_least_work(id) &&
                           (!request.is_early || settings_.start_up == StartUp::ignore);
  if (ruled == Route::cpu || (ruled == Route::automatic && !is_modelled)) return {};

  // Threads that tried the mechanism at once would take each other's userfaultfd for the program's.
  if (Tracking untried = Tracking::untried;
      tracking_ == untried && tracking_.compare_exchange_strong(untried, Tracking::trying)) {
    bool works = false;
    attempt([&] {
      copying_cpus_ = cpu_share(settings_.placement);
      works = settings_.reuse == Reuse::automatic && WriteTracker::obstacle() == nullptr;
    });
    tracking_ = works ? Tracking::works : Tracking::fails;
  }
  for (const Stopwatch waited; tracking_ == Tracking::trying;) {
    if (waited.seconds() > 1) tracking_ = Tracking::fails;  // This is a child, forked at that moment.
    pause_for(100e-6);
  }
  double room_bytes = std::numeric_limits<double>::infinity();
  if (models.device != nullptr)
    room_bytes = kShareOfMemory * models.device->profile().memory_bytes /
                 static_cast<double>(caller.member.crowd.threads * caller.member.crowd.processes);
  return ReuseLedger::of_this_thread().look_up(demand, room_bytes, tracking_ == Tracking::works,
                                               caller.accounts.reuse_allowance);
}

// Where the settings or a launcher say how the device is shared, only start-up is earned together.
Crowd Dispatcher::crowd_around(CallerState& caller, const Models& models) {
  if (settings_.start_up == StartUp::ignore || settings_.dry_run) return {};
  const bool is_told = settings_.shared_by || settings_.placement.shares_host();
  const bool is_new = census_.join(caller.member);
  if (models.device == nullptr) return {};
  Crowd crowd = census_.crowd_of(caller.member, models.threads, !is_told);
  if (is_told) crowd.threads = 1;
  const double price = least_missed_seconds(crowd) + start_up_seconds(crowd, models.start_up_seconds());
  if (is_new && offloader_.is_open() && (has_offloaded_ || census_.missed_seconds() >= price))
    caller.accounts.start_up.mark_paid();
  return crowd;
}

void Dispatcher::prepare_for(const Request& request, const Decision& decision, const CallerState& caller,
                             Note& note) {
  const Forecast& forecast = decision.forecast;
  note.lacks_kernels = decision.lacks_kernels;
  note.lacks_timings = decision.lacks_timings;
  note.is_deferred =
      request.call.routine().is_lapack() &&
      (decision.missed_seconds > 0 || (decision.lacks_kernels && forecast.gpu_seconds < forecast.cpu_seconds));
  if ((note.lacks_kernels || note.lacks_timings) && decision.hoped_gpu_seconds < forecast.cpu_seconds)
    preparer_.backlog().foresee(note.need(request), forecast.cpu_seconds);

  if (decision.offload || decision.missed_seconds == 0) return;
  const double missed_together = census_.add_missed(decision.missed_seconds);
  if (!decision.starts_device && missed_together < least_missed_seconds(caller.member.crowd)) return;
  note.loads_drivers = !offloader_.has_started();
  offloader_.start(routine(note.kernels));
}

// Returns why the call cannot be offloaded after all, or null.
const char* Dispatcher::await_device(const Request& request, const Decision& decision, const Note& note,
                                     const CallerState& caller) {
  const Routine& routine = blastoff::routine(note.kernels);
  if (!decision.needs_models) return preparer_.await_kernels(routine);
  const double saving = decision.forecast.cpu_seconds - decision.forecast.gpu_seconds;
  const char* obstacle = preparer_.await_briefly(routine, std::max(0.0, saving) + grace_seconds(settings_));
  if (obstacle != nullptr || !offloader_.is_open() || has_offloaded_ || has_offloaded_.exchange(true))
    return obstacle;

  const Models models = models_.find(request.cpu.gemm);
  if (has_device_to_itself(caller) && models.device != nullptr)
    learner_.note_start_up(models.start_up_seconds(), offloader_.opening_seconds());
  preparer_.check_profile();
  return nullptr;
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
  if (note.timing_weight > 0) attempt([&] { learn_from_cpu(request, note, caller); });
  if (note.loads_drivers) {
    offloader_.await_drivers(grace_seconds(settings_));
    note.forecast.start_up_seconds += extra.seconds();
  }
  record(request, note, caller);
}

bool Dispatcher::has_device_to_itself(const CallerState& caller) const {
  const Crowd& crowd = caller.member.crowd;
  return crowd.processes == 1 && crowd.rivals() == 1 && !settings_.placement.shares_host() && !settings_.shared_by;
}

void Dispatcher::learn_from_cpu(const Request& request, const Note& note, CallerState& caller) {
  const auto [wall_seconds, true_seconds] = caller.call_watch.end_on_cpu(note.blas_threads);
  const Call& call = request.call;
  if (call.routine().is_lapack() && call.integers(parameter::info)[0] != 0) return;  // It may have stopped early.
  if (true_seconds) learner_.note(Route::cpu, request, note.blas_threads, note.forecast, *true_seconds);
  // Until the device has been timed, the forecast may be twice too slow.
  if ((note.lacks_kernels || note.lacks_timings) &&
      (call.routine().can_repay_copies() ? 2 : 0.5) * wall_seconds > note.hoped_gpu_seconds)
    preparer_.backlog().add(note.need(request), wall_seconds * note.timing_weight, wall_seconds);
}

void Dispatcher::learn_from_device(const Request& request, const Note& note, const Outcome& outcome,
                                   bool keeps_an_input, CallerState& caller) {
  const std::optional<double> seconds = caller.call_watch.end_on_device().true_seconds;
  if (!outcome.is_complete()) return;
  if (note.lacks_timings)
    preparer_.backlog().add(note.need(request), note.forecast.cpu_seconds * note.timing_weight,
                            note.forecast.cpu_seconds);
  if (keeps_an_input || outcome.use.bytes_reused > 0) return;  // The profile's timings include the uploads.
  if (!seconds || settings_.shares_calls() || !has_device_to_itself(caller) ||
      presence_.is_device_in_use_elsewhere())
    return;
  learner_.note(Route::gpu, request, note.blas_threads, note.forecast, *seconds - outcome.start_up_seconds);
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
