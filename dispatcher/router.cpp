#include "dispatcher/router.h"

#include "host/cpu_share.h"
#include "host/exceptions.h"
#include "host/write_tracker.h"

namespace blastoff {

// Each wish is granted once at most, because granting it changes the situation.
Decision Router::decide(const Request& request, const Job& job, CallerState& caller, bool directs_rounding,
                        Note& note) {
  const Routine& routine = request.call.routine();
  const Routine& kernels = kernels_routine(routine, job);
  const double least_work = default_least_work(routine.id);
  const bool is_large =
      job.demand().work >= least_work || (job.demand().thin && request.call.work_bound() >= least_work);
  std::optional<Rentals> rentals;
  const char* objection = is_large ? job.ends_early() : nullptr;
  if (caller.is_in_deferred_call) objection = "it is part of a call that stays on the CPU for now";
  bool has_tried_calibrating = false;
  bool has_tried_timing = false;
  double waited_seconds = 0;
  while (true) {
    Situation situation = preparer_.situation_for(routine, kernels, request.cpu.gemm);
    if (is_large && !request.is_early) situation.crowd = crowd_around(caller, situation.models);
    if (!rentals) rentals = rentals_of(request, job.demand(), situation.models, caller);
    situation.rentals = *rentals;
    situation.copying_cpus = copying_cpus_;
    situation.accounts = caller.accounts;
    situation.objection = objection;
    situation.is_early = request.is_early;
    situation.directs_rounding = directs_rounding;
    situation.may_calibrate &= !has_tried_calibrating;
    situation.may_time_routine &= !has_tried_timing;
    Decision decision = blastoff::decide(settings_, routine, job.demand(), situation);

    if (decision.wish == Wish::nothing) {
      caller.accounts = decision.accounts;
      if (is_large) Census::note_work(caller.member, decision.forecast.cpu_seconds);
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

// Calls that the engine sees only because of the log must leave no trace in the ledger.
Rentals Router::rentals_of(const Request& request, const Demand& demand, const Models& models,
                           CallerState& caller) {
  constexpr double kShareOfMemory = 0.75;  // The calls need the rest.
  if (settings_.reuse == Reuse::off || demand.cpu_only != nullptr || demand.work == 0 ||
      std::ranges::none_of(demand.inputs, is_large_enough_to_keep))
    return {};
  const RoutineId id = request.call.routine().id;
  const Rule* rule = rule_for(settings_.rules, id, demand.work);
  const Route ruled = rule != nullptr ? rule->route : Route::automatic;
  const bool is_modelled = request.call.work_bound() >= default_least_work(id) &&
                           (!request.is_early || settings_.start_up == StartUp::ignore);
  if (ruled == Route::cpu || (ruled == Route::automatic && !is_modelled)) return {};

  const auto users = static_cast<double>(caller.member.crowd.threads * caller.member.crowd.processes);
  const double room_bytes = models.device != nullptr
                                ? kShareOfMemory * models.device->profile().memory_bytes / users
                                : std::numeric_limits<double>::infinity();
  return ReuseLedger::of_this_thread().look_up(demand, room_bytes, can_track(), caller.accounts.reuse_allowance);
}

// Threads that tried the mechanism at once would take each other's userfaultfd for the program's.
bool Router::can_track() {
  if (Tracking untried = Tracking::untried;
      tracking_ == untried && tracking_.compare_exchange_strong(untried, Tracking::trying)) {
    bool works = false;
    attempt([&] {
      copying_cpus_ = cpu_share(settings_.placement);
      works = settings_.reuse == Reuse::automatic && WriteTracker::obstacle() == nullptr;
    });
    tracking_ = works ? Tracking::works : Tracking::fails;
  }
  for (int waits = 0; tracking_ == Tracking::trying; ++waits) {
    if (waits == 1000) tracking_ = Tracking::fails;  // This is a child that was forked at that moment.
    pause_for(1e-3);
  }
  return tracking_ == Tracking::works;
}

// How much later than predicted the device may be before calls go on without it. A named profile is there for
// repeatable routes, and may come from a quicker machine.
double Router::grace_seconds() const { return settings_.profile.empty() ? 0.15 : 2; }

// Where the settings or a launcher say how the device is shared, only start-up is earned together.
Crowd Router::crowd_around(CallerState& caller, const Models& models) {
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

void Router::prepare_for(const Request& request, const Decision& decision, const CallerState& caller, Note& note) {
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

const char* Router::await_device(const Request& request, const Decision& decision, const Note& note,
                                 const CallerState& caller) {
  const Routine& routine = blastoff::routine(note.kernels);
  if (!decision.needs_models) return preparer_.await_kernels(routine);
  const double saving = decision.forecast.cpu_seconds - decision.forecast.gpu_seconds;
  const char* obstacle = preparer_.await_briefly(routine, std::max(0.0, saving) + grace_seconds());
  if (obstacle != nullptr || !offloader_.is_open() || has_offloaded_ || has_offloaded_.exchange(true))
    return obstacle;

  feedback_.after_start_up(request, offloader_.opening_seconds(), caller);
  preparer_.check_profile();
  return nullptr;
}

void Router::complete_dry_run(Decision& decision) {
  if (decision.needs_models && !decision.forecast.is_measured)
    log_.warn("this dry run has no profile, so it assumes a fast CPU and a fast GPU; try BLASTOFF_PROFILE=h100");
  if (!decision.forecast.would_offload) return;
  decision.reason = kWouldOffload;
  if (has_pretended_to_start_.exchange(true)) decision.forecast.start_up_seconds = 0;
}

}  // namespace blastoff
