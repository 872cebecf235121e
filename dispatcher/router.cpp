#include "dispatcher/router.h"

#include <pthread.h>

#include "host/cache.h"
#include "host/caller_thread.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

// Against GEMM's rate, at the sizes where the route is in doubt.
constexpr double kMostLapackSlowdown = 4;

constinit thread_local StartUpLedger start_up_ledger;
constinit thread_local CalibrationLedger calibration_ledger;

Forecast forecast_of(const Job& job, const Models::Pair& models, const Prediction& prediction) {
  return {job.work, prediction.cpu_seconds, prediction.gpu_seconds, models.is_measured()};
}

}  // namespace

Router::Router(const Settings& settings, Models& models, Offloader& offloader, Warn warn)
    : settings_(settings), models_(models), offloader_(offloader), warn_(std::move(warn)) {
  // A child pays for its own start-up.
  pthread_atfork(nullptr, nullptr, [] {
    start_up_ledger = {};
    calibration_ledger = {};
  });
}

Decision Router::decide(const Request& request, const Job& job, bool wants_forecast) {
  Ruling ruling = rule_on(settings_.rules, request.call, job);
  if (ruling.route == Route::automatic) {
    const char* obstacle = offloader_.unavailable();
    if (obstacle == nullptr && request.is_early && settings_.start_up == StartUp::count)
      obstacle = kStartUpPostponed;
    if (obstacle == nullptr && CallerGuard::caller_directs_rounding())
      obstacle = "the caller has set a rounding mode";
    if (obstacle != nullptr) ruling = {Route::cpu, obstacle};
  }
  Decision decision{ruling.route == Route::gpu, ruling.reason};
  if (ruling.route == Route::automatic) {
    decision = by_cost(request, job);
  } else if (wants_forecast) {
    const Models::Pair models = models_.find(request.gemm);
    decision.forecast = forecast_of(job, models, models.predict(job));
  }
  // A call that a rule sends to the devices goes to them all, and not to the CPU.
  if (ruling.route == Route::gpu && settings_.shares_calls()) {
    const DeviceModel* device = models_.find(request.gemm).device;
    decision.shares.by_rating = device == nullptr || device->profile().partners.empty();
    if (!decision.shares.by_rating) decision.shares.devices = device->profile().all_flops(request.call.precision());
  }
  if (!settings_.dry_run || !decision.offload) return decision;
  return as_dry_run(decision, models_.find(request.gemm).start_up_seconds());
}

Decision Router::by_cost(const Request& request, const Job& job) {
  const Models::Pair models = models_.find(request.gemm);
  if (!models.is_measured()) {
    if (!settings_.dry_run) return before_calibration(request, job, models);
    warn_("this dry run has no profile, so it assumes a fast CPU and a fast GPU; try BLASTOFF_PROFILE=h100");
  }

  const Prediction prediction = models.predict(job);
  Forecast forecast = forecast_of(job, models, prediction);
  const auto open_device = [this] { offloader_.visit([](DeviceSession&) {}); };
  if (const char* objection = prediction.objection(device_users(settings_, prediction, open_device))) {
    const Decision decision{false, objection, forecast};
    return prediction.is_guess ? before_lapack_timing(request, job, decision) : decision;
  }
  if (settings_.start_up == StartUp::ignore) start_up_ledger.mark_paid();
  const StartUpStep step = start_up_ledger.account(prediction, models.start_up_seconds());
  if (step == StartUpStep::postpone) return {false, kStartUpPostponed, forecast};
  if (step == StartUpStep::proceed) {
    const Stopwatch stopwatch;
    if (!settings_.dry_run && models_.check_device(offloader_)) forecast.start_up_seconds = stopwatch.seconds();
    return {true, kDeviceIsFaster, forecast, {}, prediction.shares};
  }
  return {false,
          kStartUpOverlapped,
          forecast,
          {.continue_start_up = !settings_.dry_run && offloader_.start_in_background()}};
}

Decision Router::before_calibration(const Request& request, const Job& job, const Models::Pair& models) {
  Prediction assumed = models.predict(job);
  // No library reduces a matrix at nearly the assumed rate, and one such call may be all that a program makes.
  if (is_spectral(request.call.operation())) assumed.cpu_seconds *= kMostLapackSlowdown;
  Decision decision{false, "too little work so far to repay a calibration", forecast_of(job, models, assumed)};
  if (cannot_calibrate_) return {false, "the device could not be calibrated", decision.forecast};

  const StartUpStep step = calibration_step(assumed);
  if (step == StartUpStep::overlap) {
    decision.follow_up = {models.device == nullptr && offloader_.start_in_background(),
                          calibration_ledger.is_due()};
    decision.reason = "a calibration is about to begin";
  } else if (step == StartUpStep::proceed) {
    const double seconds = calibrate(request);
    const char* obstacle = offloader_.unavailable();
    decision.reason = obstacle != nullptr ? obstacle : "the calibration has to wait, or failed";
    if (models_.find(request.gemm).is_measured()) decision = by_cost(request, job);
    decision.forecast.start_up_seconds += seconds;
  }
  return decision;
}

// A guess takes the CPU's LAPACK to be as fast as its GEMM, and so misses gains. Timing it is treated like any
// other calibration.
Decision Router::before_lapack_timing(const Request& request, const Job& job, Decision decision) {
  const auto operation = static_cast<std::size_t>(request.call.operation());
  if (settings_.dry_run || !settings_.profile.empty() || cannot_time_[operation]) return decision;
  const Prediction hope{kMostLapackSlowdown * decision.forecast.cpu_seconds, decision.forecast.gpu_seconds};
  if (std::isinf(hope.gpu_seconds)) return decision;

  const StartUpStep step = calibration_step(hope);
  decision.follow_up.calibrate = step == StartUpStep::overlap && calibration_ledger.is_due();
  if (step != StartUpStep::proceed) return decision;
  const double seconds = calibrate(request);
  if (!models_.find(request.gemm).predict(job).is_guess) decision = by_cost(request, job);
  decision.forecast.start_up_seconds += seconds;
  return decision;
}

StartUpStep Router::calibration_step(const Prediction& hope) const {
  if (settings_.start_up == StartUp::ignore) return StartUpStep::proceed;
  return calibration_ledger.account(hope, [this] { return make_cache_folder(settings_.cache_dir); });
}

double Router::follow_up(const Request& request, const FollowUp& wanted) {
  const Stopwatch stopwatch;
  try {
    if (wanted.continue_start_up) offloader_.continue_in_background();
  } catch (const std::exception& error) {
    warn_(describe(error));
  }
  if (wanted.calibrate) calibrate(request);
  return stopwatch.seconds();
}

double Router::calibrate(const Request& request) {
  const Stopwatch stopwatch;
  calibration_ledger = {};
  std::string cause = "no trial call ran";
  auto result = Models::Calibration::impossible;
  const Routine& routine = request.call.routine();
  bool times_lapack = false;
  try {
    if (offloader_.unavailable() != nullptr) return 0;
    times_lapack = routine.is_lapack() && models_.find(request.gemm).is_measured();
    result = times_lapack ? models_.calibrate_lapack(request.gemm, routine.id, request.routine, offloader_)
                          : models_.calibrate(request.gemm, routine.precision, offloader_);
    if (times_lapack && result == Models::Calibration::done &&
        models_.find(request.gemm).predict(to_job(request.call)).is_guess)
      result = Models::Calibration::impossible;  // A profile has half of the operation's timings.
  } catch (const std::exception& error) {
    cause = describe(error);
  }
  if (result == Models::Calibration::done && offloader_.has_started()) start_up_ledger.mark_paid();
  if (result == Models::Calibration::impossible && times_lapack) {
    cannot_time_[static_cast<std::size_t>(routine.operation)] = true;
  } else if (result == Models::Calibration::impossible && offloader_.unavailable() == nullptr) {
    cannot_calibrate_ = true;
    warn_("calls stay on the CPU, because the calibration failed: " + cause);
  }
  return stopwatch.seconds();
}

Decision Router::as_dry_run(Decision decision, double start_up_seconds) {
  if (std::isinf(decision.forecast.gpu_seconds))
    return {false, "the device cannot do this precision", decision.forecast};
  decision.forecast.would_offload = true;
  if (!dry_run_has_started_.exchange(true)) {
    decision.forecast.start_up_seconds = std::max(0.0, start_up_seconds - start_up_ledger.overlapped_seconds());
  }
  return {false, "dry run: it would be offloaded", decision.forecast};
}

}  // namespace blastoff
