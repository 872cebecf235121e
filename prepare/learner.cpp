#include "prepare/learner.h"

#include <fmt/format.h>
#include <cmath>

#include "host/stopwatch.h"
#include "prepare/profile_store.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

constexpr double kContradiction = 1.5;  // A lesser error is within the noise of many machines.
constexpr double kStarved = 4;
constexpr double kLeastWeightSeconds = 0.05;  // Saving takes a few milliseconds.
constexpr int kLeastSlowCalls = 3;
constexpr int kMostSaves = 24;
constexpr std::size_t kMostShapes = 1024;
constexpr std::size_t kMostObservations = 64;

double predicted_for(Route route, const Forecast& forecast) {
  return route == Route::cpu ? forecast.cpu_seconds : forecast.gpu_seconds;
}

// Sizes within a quarter of each other mostly count as the same.
std::size_t key_of(Route route, const Request& request, int blas_threads) {
  const Call& call = request.call;
  auto key = reinterpret_cast<std::size_t>(request.cpu.gemm.address);
  const auto mix = [&key](auto value) { key = (key ^ static_cast<std::size_t>(value)) * 0x100000001b3; };
  mix(route);
  mix(call.routine().id);
  mix(blas_threads);
  for (const Parameter& parameter : call.parameters()) {
    if (parameter.kind == Kind::size) mix(std::lround(3 * std::log2(extent(call[parameter]))));
    if (parameter.kind == Kind::flag || parameter.kind == Kind::layout) mix(call[parameter]);
  }
  return key;
}

void add_observation(std::vector<Timing>& observed, const Timing& timing) {
  std::erase_if(observed, [&](const Timing& old) { return are_alike(old.workload, timing.workload); });
  if (observed.size() >= kMostObservations) observed.erase(observed.begin());
  observed.push_back(timing);
}

}  // namespace

void Learner::note(Route route, const Request& request, int blas_threads, const Forecast& forecast,
                   double seconds) {
  if (!can_be_observed(request.call.routine())) return;
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const std::size_t key = key_of(route, request, blas_threads);
  if (tallies_.size() == kMostShapes && !tallies_.contains(key)) return;
  Tally& tally = tallies_[key];
  tally.best_rate = std::min(tally.best_rate, seconds / forecast.work);
  tally.weight_seconds += std::max(seconds, predicted_for(route, forecast));
  ++tally.calls;
  if (!settings_.profile.empty() || saves_ == kMostSaves || !is_contradicted(route, tally, forecast)) return;
  tally.saved_rate = tally.best_rate;
  ++saves_;
  const double best_seconds = tally.best_rate * forecast.work;
  lock.unlock();
  save(route, request, blas_threads, forecast, best_seconds);
}

// Chance makes a call slow but never fast. So a slow call needs others to agree, unless it is long. The device's
// first calls also make their buffers.
bool Learner::is_contradicted(Route route, const Tally& tally, const Forecast& forecast) {
  const double seconds = tally.best_rate * forecast.work;
  const double believed = tally.saved_rate > 0 ? tally.saved_rate * forecast.work : predicted_for(route, forecast);
  if (tally.weight_seconds < kLeastWeightSeconds) return false;
  if (seconds * kContradiction < believed) return true;
  const double long_seconds =
      route == Route::cpu ? kLeastWeightSeconds : std::max(kLeastWeightSeconds, forecast.cpu_seconds);
  return seconds > believed * kContradiction && (tally.calls >= kLeastSlowCalls || seconds > long_seconds);
}

void Learner::save(Route route, const Request& request, int blas_threads, const Forecast& forecast,
                   double seconds) {
  const Trial trial = trial_like(request.call);
  const std::optional<Workload> workload = workload_of_trial(trial);
  // A trial lacks some arguments, such as a range of eigenvalues.
  if (!workload || demand_of(trial).work != forecast.work || std::ranges::min(trial.sizes) < 1 ||
      std::ranges::max(trial.sizes) > kLargestTimedSize || request.cpu.gemm.address == nullptr)
    return;
  const Timing timing{trial, seconds, *workload};
  const CpuLibrary& library = models_.library_of(request.cpu.gemm);

  const auto correct_cpu = [&](Profile& profile) {
    if (!profile.cpu) profile.cpu = {processor_name(), library.name(), blas_threads};
    // The rest of a calibration that is this far out cannot be trusted either.
    const double calibrated = CpuModel({"", "", blas_threads, profile.cpu->timings}).seconds(*workload);
    if (routine(trial.routine).signature().level == Level::three && seconds * kStarved < calibrated)
      profile.cpu->timings.clear();
    add_observation(profile.cpu->observed, timing);
  };
  const auto correct_device = [&](Profile& profile) {
    if (!profile.device) return;
    add_observation(profile.device->observed, timing);
    profile.device->observed_at = unix_seconds();
  };
  const bool on_cpu = route == Route::cpu;
  const CacheFile file =
      on_cpu ? cpu_profile_file(settings_, library, blas_threads) : device_profile_file(settings_);
  if (!(on_cpu ? update_profile(settings_, file, 0, correct_cpu)
               : update_profile(settings_, file, 0, correct_device)))
    return;
  report_(fmt::format("{} {} took {:.3g} s on the {}, not {:.3g} s; corrected in {}",
                      routine(trial.routine).name.data(), fmt::join(trial.sizes, "x"), seconds,
                      on_cpu ? "CPU" : "device", predicted_for(route, forecast), file.path()));
}

std::optional<double> Learner::seconds_on_cpu(const Request& request, int blas_threads, double work) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return {};
  const auto tally = tallies_.find(key_of(Route::cpu, request, blas_threads));
  return tally != tallies_.end() ? std::optional(tally->second.best_rate * work) : std::nullopt;
}

// A start-up that is quicker than predicted costs little, but a slower one leaves the routes to chance.
void Learner::note_start_up(double predicted_seconds, double seconds) {
  constexpr double kNoise = 0.1;
  const bool is_off = seconds > predicted_seconds + kNoise || 2 * seconds + kNoise < predicted_seconds;
  if (!is_off || !settings_.profile.empty()) return;
  const CacheFile file = device_profile_file(settings_);
  const auto correct = [&](Profile& profile) {
    if (profile.device) profile.device->start_up_seconds = seconds;
  };
  if (update_profile(settings_, file, 0, correct)) {
    report_(fmt::format("the device's start-up took {:.3g} s, not {:.3g} s; corrected in {}", seconds,
                        predicted_seconds, file.path()));
  }
}

}  // namespace blastoff
