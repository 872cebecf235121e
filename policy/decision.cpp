#include "policy/decision.h"

#include <cmath>

#include "host/copy_pool.h"
#include "policy/sharing.h"

namespace blastoff {
namespace {

constexpr double kGatheringSeconds = 0.05;
constexpr const char* kStartUpPostponed = "too little work so far to repay the device's start-up";

// Zero for a call that no device could take.
Prediction predict_with(const Models& models, const Settings& settings, const Demand& demand) {
  if (demand.work == 0 || demand.cpu_only != nullptr) return {};
  const auto with_cpu = [&](const CpuModel& cpu) {
    if (models.device == nullptr) return predict(cpu, DeviceModel::assumed(), demand);
    return (settings.shares_calls() ? predict_shared : predict)(cpu, *models.device, demand);
  };
  return models.cpu != nullptr ? with_cpu(*models.cpu) : with_cpu(CpuModel::assumed(models.threads));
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

    const bool may_be_kept = situation_.rentals[0] || situation_.rentals[1];
    if (!routine_.can_repay_copies() && !may_be_kept) return on_cpu("copying cannot pay at this level");
    if (demand_.work < default_least_work(routine_.id) && routine_.can_repay_copies())
      return on_cpu("too small to repay the copies");
    if (situation_.objection != nullptr) return on_cpu(situation_.objection);
    if (situation_.device_obstacle != nullptr) return on_cpu(situation_.device_obstacle);
    if (situation_.is_early && settings_.start_up == StartUp::count) return on_cpu(kStartUpPostponed);
    if (situation_.directs_rounding) return on_cpu("the caller has set a rounding mode");
    decision_.needs_models = true;
    decision_.hoped_gpu_seconds = prediction_.gpu_seconds;
    if (may_be_kept) price_reuse();
    if (!settings_.dry_run) note_what_is_missing();
    return by_cost();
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
    const std::optional<Rental>& matrix = situation_.rentals[0];
    decision_.shares.copies_little = demand_.thin && demand_.thin->vector_bytes <= CopyPool::kMostBytesAlone &&
                                     matrix && matrix->kept == Keeping::tracked;
    return std::move(decision_);
  }

  // A call that a rule sends to the devices goes to them all, and not to the CPU.
  Shares shares_by_rule() const {
    if (!settings_.shares_calls()) return {.keeping = keeping_by_rule(demand_, situation_.rentals)};
    const DeviceModel* device = situation_.models.device;
    if (device == nullptr || device->profile().partners.empty()) return {.by_rating = true};
    return {device->profile().all_flops(routine_.precision)};
  }

  void price_reuse() {
    constexpr double kLeastSpeedUpIfKept = 1.5;
    const DeviceModel* device = situation_.models.device;
    double& allowance = decision_.accounts.reuse_allowance;
    allowance = std::min(kMostAllowanceSeconds,
                         allowance + kShareAllowed * std::min(prediction_.cpu_seconds, prediction_.gpu_seconds));
    const auto plan_on = [&](const DeviceModel& model) {
      return plan_reuse(model, demand_, prediction_, situation_.rentals, situation_.copying_cpus, allowance > 0);
    };
    reuse_ = device != nullptr ? plan_on(*device) : plan_on(DeviceModel::assumed());
    decision_.rent_seconds = reuse_.rent_seconds;
    decision_.hoped_gpu_seconds = std::min(reuse_.hoped_seconds, prediction_.gpu_seconds);
    prediction_.shares.keeping = reuse_.keeping;
    if (!prediction_.shares.keeps_an_input()) return;
    // Only a call that needs its copy to win needs the wider margin.
    if (prediction_.objection(1) != nullptr)
      prediction_.least_speed_up = std::max(prediction_.least_speed_up, kLeastSpeedUpIfKept);
    decision_.forecast.gpu_seconds = prediction_.gpu_seconds = reuse_.gpu_seconds;
  }

  void note_what_is_missing() {
    const Models& models = situation_.models;
    decision_.lacks_kernels = situation_.lacks_kernels != nullptr;
    decision_.lacks_timings = settings_.profile.empty() && (!models.is_calibrated() || prediction_.is_guess);
    if (!situation_.waits_to_prepare || !decision_.lacks_timings) return;
    if (!models.is_measured() && situation_.may_calibrate) decision_.wish = Wish::calibrate;
    // A guess takes the CPU's LAPACK to be as fast as its GEMM, and so misses gains.
    const bool is_in_doubt = prediction_.objection(1) != nullptr && !std::isinf(prediction_.gpu_seconds);
    if (models.is_calibrated() && is_in_doubt && situation_.may_time_routine) decision_.wish = Wish::time_routine;
  }

  Decision by_cost() {
    if (situation_.models.device == nullptr && !settings_.dry_run) return on_cpu(situation_.lacks_kernels);
    if (const char* objection = prediction_.objection(1)) {
      const bool is_renting =
          decision_.hoped_gpu_seconds < std::min(prediction_.gpu_seconds, prediction_.cpu_seconds / 2);
      return on_cpu(is_renting ? "the matrix has not repeated enough to repay its upload" : objection);
    }
    if (situation_.lacks_kernels != nullptr) return on_cpu(situation_.lacks_kernels);
    if (const char* objection = prediction_.objection(count_users())) return on_cpu(objection);
    const double fraction = fraction_for_device();

    // The account gets the call whatever the fraction, because the crowd may still be gathering.
    StartUpAccount& account = decision_.accounts.start_up;
    if (settings_.start_up == StartUp::ignore) account.mark_paid();
    const StartUpStep step = account.add(prediction_, situation_.models.start_up_seconds(), situation_.crowd);
    if (fraction == 0) return on_cpu(kShareTooSlow);
    decision_.missed_seconds = prediction_.saving();
    decision_.starts_device = step == StartUpStep::overlap && !settings_.dry_run;
    if (step == StartUpStep::postpone) return on_cpu(kStartUpPostponed);
    if (step == StartUpStep::overlap) return on_cpu("the device is starting in the background");

    double& turns = decision_.accounts.device_turns;
    turns += fraction;
    if (turns < 1) return on_cpu("the CPU takes a share of the calls while others use the device");
    turns -= 1;
    prediction_.shares.spares_cores = fraction < 1;
    if (prediction_.shares.keeps_an_input()) {
      decision_.accounts.reuse_allowance += reuse_.saving_seconds - reuse_.price_seconds;
      decision_.forecast.gpu_seconds += reuse_.price_seconds;
    }
    return on_devices("the device is predicted to be faster", std::move(prediction_.shares));
  }

  // A thread that finds the device open disregards the crowd at first, while its size depends on chance.
  double fraction_for_device() const {
    const StartUpAccount& account = situation_.accounts.start_up;
    if (situation_.crowd.rivals() == 1 || (account.is_paid() && account.cpu_seconds() < kGatheringSeconds))
      return 1;
    // Kept inputs are all in one lane.
    if (prediction_.shares.keeps_an_input())
      return prediction_.objection(situation_.crowd.rivals()) == nullptr ? 1 : 0;
    return device_fraction(situation_.crowd, prediction_, demand_, *situation_.models.device);
  }

  // Those among which the settings or the launcher divide the device.
  Index count_users() {
    if (settings_.shared_by) return *settings_.shared_by;
    if (!settings_.placement.shares_host()) return 1;
    if (!situation_.sharing_ranks) decision_.wish = Wish::count_ranks;
    return situation_.sharing_ranks.value_or(settings_.placement.local_ranks);
  }

  const Settings& settings_;
  const Routine& routine_;
  const Demand& demand_;
  const Situation& situation_;
  Prediction prediction_;
  ReusePlan reuse_;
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
