#include "policy/decision.h"

#include <cmath>

#include "policy/sharing.h"

namespace blastoff {
namespace {

// LAPACK may be this much slower than GEMM, at the sizes where the route is in doubt.
constexpr double kMostLapackSlowdown = 4;
constexpr const char* kStartUpPostponed = "too little work so far to repay the device's start-up";

// Zero for a call that no device could take.
Prediction predict_with(const Models& models, const Settings& settings, const Demand& demand) {
  if (demand.work == 0 || demand.cpu_only != nullptr) return {};
  if (!models.is_measured()) return predict(CpuModel::assumed(models.threads), DeviceModel::assumed(), demand);
  return (settings.shares_calls() ? predict_shared : predict)(*models.cpu, *models.device, demand);
}

class Decider {
 public:
  Decider(const Settings& settings, const Routine& routine, const Demand& demand, const Situation& situation)
      : settings_(settings),
        routine_(routine),
        demand_(demand),
        situation_(situation),
        prediction_(predict_with(situation.models, settings, demand)),
        decision_{.forecast = {demand.work, prediction_.cpu_seconds, prediction_.gpu_seconds,
                               situation.models.is_measured()},
                  .accounts = situation.accounts} {}

  Decision decide() {
    const Rule* rule = rule_for(settings_.rules, routine_.id, demand_.work);
    const Route ruled = rule != nullptr ? rule->route : Route::automatic;
    if (ruled == Route::cpu && demand_.work > 0) return on_cpu(rule->reason.c_str());
    if (demand_.cpu_only != nullptr) return on_cpu(demand_.cpu_only);
    if (demand_.work == 0) return on_cpu("no work for a device");
    if (ruled == Route::gpu) return on_devices(rule->reason.c_str(), shares_by_rule());

    if (!routine_.can_repay_copies()) return on_cpu("copying cannot pay at this level");
    if (demand_.work < default_least_work(routine_.id)) return on_cpu("too small to repay the copies");
    if (situation_.ends_early != nullptr) return on_cpu(situation_.ends_early);
    if (situation_.device_obstacle != nullptr) return on_cpu(situation_.device_obstacle);
    if (situation_.is_early && settings_.start_up == StartUp::count) return on_cpu(kStartUpPostponed);
    if (situation_.directs_rounding) return on_cpu("the caller has set a rounding mode");
    decision_.needs_models = true;
    return situation_.models.is_measured() || settings_.dry_run ? by_cost() : without_profile();
  }

 private:
  Decision on_cpu(const char* reason) {
    decision_.reason = reason;
    return std::move(decision_);
  }

  Decision on_devices(const char* reason, Shares shares) {
    decision_.offload = true;
    decision_.reason = reason;
    decision_.shares = std::move(shares);
    return std::move(decision_);
  }

  // A call that a rule sends to the devices goes to them all, and not to the CPU.
  Shares shares_by_rule() const {
    if (!settings_.shares_calls()) return {};
    const DeviceModel* device = situation_.models.device;
    if (device == nullptr || device->profile().partners.empty()) return {.by_rating = true};
    return {device->profile().all_flops(routine_.precision)};
  }

  Decision by_cost() {
    if (const char* objection = prediction_.objection(count_users())) {
      if (prediction_.is_guess && decision_.first == Wish::nothing) wish_for_timing();
      return on_cpu(objection);
    }
    StartUpAccount& account = decision_.accounts.start_up;
    if (settings_.start_up == StartUp::ignore) account.mark_paid();
    switch (account.add(prediction_, situation_.models.start_up_seconds())) {
      case StartUpStep::postpone: return on_cpu(kStartUpPostponed);
      case StartUpStep::overlap:
        if (!settings_.dry_run) decision_.before_call = Wish::load_drivers;
        return on_cpu("the device is starting in the background");
      default:
        if (situation_.needs_profile_check) decision_.before_call = Wish::check_profile;
        return on_devices("the device is predicted to be faster", std::move(prediction_.shares));
    }
  }

  // The threads and processes among which the device is divided. That matters only if a free device would win.
  Index count_users() {
    if (settings_.shared_by) return *settings_.shared_by;
    if (!settings_.placement.shares_host() || prediction_.objection(1) != nullptr) return 1;
    if (!situation_.sharing_ranks) decision_.first = Wish::count_ranks;
    return situation_.sharing_ranks.value_or(settings_.placement.local_ranks);
  }

  Decision without_profile() {
    // No library reduces a matrix at nearly the assumed rate, and one such call may be all that a program makes.
    const Workload* lapack = demand_.lapack_load();
    if (lapack != nullptr && lapack->lapack.reread_bytes > 0) prediction_.cpu_seconds *= kMostLapackSlowdown;
    decision_.forecast.cpu_seconds = prediction_.cpu_seconds;

    if (situation_.has_tried_calibrating) return on_cpu("the calibration has to wait, or failed");
    if (situation_.calibration_has_failed) return on_cpu("the device could not be calibrated");
    if (wish_when_due(Wish::calibrate, prediction_) != StartUpStep::overlap)
      return on_cpu("too little work so far to repay a calibration");
    if (situation_.models.device == nullptr) decision_.before_call = Wish::load_drivers;
    return on_cpu("a calibration is about to begin");
  }

  // A guess takes the CPU's LAPACK to be as fast as its GEMM, and so misses gains.
  void wish_for_timing() {
    if (settings_.dry_run || !settings_.profile.empty() || std::isinf(prediction_.gpu_seconds)) return;
    if (situation_.timing_has_failed || situation_.has_tried_timing) return;
    wish_when_due(Wish::time_routine, {kMostLapackSlowdown * prediction_.cpu_seconds, prediction_.gpu_seconds});
  }

  // `hope` is what the call might gain after that measurement.
  StartUpStep wish_when_due(Wish measurement, const Prediction& hope) {
    CalibrationAccount& account = decision_.accounts.calibration;
    const StartUpStep step = settings_.start_up == StartUp::ignore
                                 ? StartUpStep::proceed
                                 : account.add(hope, situation_.can_save_profile.value_or(true));
    if (step == StartUpStep::proceed) decision_.first = measurement;
    if (step == StartUpStep::overlap && !situation_.can_save_profile) decision_.first = Wish::probe_cache;
    if (step == StartUpStep::overlap && account.is_due()) decision_.after_call = measurement;
    return step;
  }

  const Settings& settings_;
  const Routine& routine_;
  const Demand& demand_;
  const Situation& situation_;
  Prediction prediction_;
  Decision decision_;
};

}  // namespace

double Models::start_up_seconds() const {
  return device != nullptr ? device->profile().start_up_seconds : DeviceModel::assumed().profile().start_up_seconds;
}

Decision decide(const Settings& settings, const Routine& routine, const Demand& demand,
                const Situation& situation) {
  Decision decision = Decider(settings, routine, demand, situation).decide();
  if (!settings.dry_run || !decision.offload) return decision;

  decision.offload = false;
  decision.before_call = Wish::nothing;
  if (std::isinf(decision.forecast.gpu_seconds)) {
    decision.reason = "the device cannot do this precision";
    return decision;
  }
  decision.forecast.would_offload = true;
  decision.forecast.start_up_seconds =
      std::max(0.0, situation.models.start_up_seconds() - decision.accounts.start_up.overlapped_seconds());
  return decision;
}

}  // namespace blastoff
