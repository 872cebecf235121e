#include "prepare/calibrate.h"

#include <cmath>
#include <random>

#include "host/stopwatch.h"

namespace blastoff {
namespace {

constexpr std::size_t kTrialsPerRound = 30;
constexpr int kRuns = 2;  // The first brings the operands into the caches, as far as they fit.
constexpr int kLapackRuns = 3;
constexpr std::size_t kLeastLapackTimings = 2;
constexpr double kLapackArrayBytes = 64 << 20;

// Roughly in proportion to its time, on any route.
double size_of(const Trial& trial) {
  return sum_over_workloads(demand_of(trial).load, [](const Workload& load) {
    return load.real_work + 8 * (load.a_bytes + load.b_bytes + load.c_bytes);
  });
}

class TrialSource {
 public:
  TrialSource(const std::function<bool(const Workload&)>& wanted, Index array_bytes) : array_bytes_(array_bytes) {
    for (const Routine& routine : kRoutines) {
      if (!descriptor_of(routine).is_timed || routine.is_lapack()) continue;
      if (!wanted(*workload_of_trial(
              {routine.id, std::vector<Index>(parameters_of_kind(routine, Kind::size).size(), 1)})))
        continue;
      // GEMM has a third size, and is most of what programs call.
      routines_.insert(routines_.end(), routine.operation == Operation::gemm ? 2 : 1, routine.id);
    }
  }

  // From small to large.
  std::vector<Trial> next_round() {
    std::vector<Trial> round;
    while (round.size() < kTrialsPerRound && !routines_.empty()) {
      const Trial trial = draw(routine(routines_[turn_ % routines_.size()]));
      const Demand demand = demand_of(trial);
      if (demand.cpu_only != nullptr || demand.work < default_least_work(trial.routine) / 4) continue;
      if (largest_matrix_bytes(trial) > static_cast<double>(array_bytes_)) continue;
      round.push_back(trial);
      ++turn_;
    }
    std::ranges::sort(round, {}, size_of);
    return round;
  }

 private:
  // Sizes from 8 to 16384, evenly in their logarithm.
  Trial draw(const Routine& routine) {
    Trial trial{routine.id, std::vector<Index>(parameters_of_kind(routine, Kind::size).size())};
    for (Index& size : trial.sizes)
      size = std::llround(std::exp2(std::uniform_real_distribution<>(3, 14)(random_)));
    for (const Parameter& flag : parameters_of_kind(routine, Kind::flag))
      trial.flags += flag == parameter::diag ? 'u' : flag.letters[random_() % flag.value_count];
    trial.accumulates = random_() % 2 == 1;
    return trial;
  }

  std::minstd_rand random_;  // Both routes get the same trials.
  std::vector<RoutineId> routines_;
  std::size_t turn_ = 0;
  Index array_bytes_;
};

// Square and tall matrices, with few right-hand sides and with many, from where offloading is first considered.
std::vector<Trial> lapack_trials(const Routine& routine, const std::string& flags) {
  const auto& extents = descriptor_of(routine).extents;
  const auto has = [&](Extent extent) { return std::ranges::count(extents, extent) > 0; };
  std::vector<Trial> trials;
  const auto add = [&](Index rows, Index order, Index sides) {
    Trial trial{routine.id, {}, flags};
    for (const Extent extent : extents) {
      if (extent != Extent::none)
        trial.sizes.push_back(extent == Extent::rows ? rows : extent == Extent::sides ? sides : order);
    }
    if (largest_matrix_bytes(trial) <= kLapackArrayBytes) trials.push_back(trial);
  };
  for (const Index order : {192, 384, 640, 1024, 1536, 2560}) {
    add(order, order, order);
    if (has(Extent::sides)) add(order, order, 1);
    if (has(Extent::rows)) add(8 * order, order / 4, order / 4);
  }
  std::ranges::stable_sort(trials, {}, size_of);
  return trials;
}

// Empty if too few of them could run.
std::vector<Timing> time_in_turn(const std::vector<Trial>& trials, const Runner& runner, double seconds) {
  TrialTimer timer(0);
  if (!timer.time(trials.front(), runner, 1, 0)) return {};  // Compiling is not to be timed.
  const Stopwatch stopwatch;
  std::vector<Timing> timings;
  double rate = 0;
  for (const Trial& trial : trials) {
    if (timings.size() >= kLeastLapackTimings && stopwatch.seconds() + rate * size_of(trial) > seconds) break;
    const auto shortest = timer.time(trial, runner, kLapackRuns, seconds / 16);
    if (!shortest) break;
    timings.push_back({trial, *shortest, *workload_of_trial(trial)});
    rate = *shortest / size_of(trial);
  }
  return timings.size() >= kLeastLapackTimings ? timings : std::vector<Timing>{};
}

}  // namespace

std::vector<Timing> time_lapack_trials(RoutineId id, const Runner& runner) {
  const Routine& row = routine(id);
  std::vector<Timing> timings = time_in_turn(lapack_trials(row, ""), runner, kLapackCalibrationSeconds);
  const char* flags = descriptor_of(row).values_only_flags;
  if (timings.empty() || flags == nullptr) return timings;
  const auto values_only = time_in_turn(lapack_trials(row, flags), runner, kLapackCalibrationSeconds / 2);
  if (values_only.empty()) return {};
  timings.insert(timings.end(), values_only.begin(), values_only.end());
  return timings;
}

std::vector<Timing> time_trials(TrialTimer& timer, const Runner& runner, const Effort& effort,
                                const std::function<bool(const Workload&)>& wanted) {
  const Stopwatch stopwatch;
  const double longest = effort.seconds / effort.passes / 150;
  const auto is_early = [&](double share) { return stopwatch.seconds() < share * effort.seconds; };
  // The first pass also pays for filling the arrays.
  const double first_share = 1.1 / effort.passes;
  TrialSource source(wanted, effort.array_bytes);

  std::vector<Timing> timings;
  for (int round = 0; round < effort.rounds && is_early(first_share); ++round) {
    // The first round goes on to larger trials, which show the rates.
    const double limit = round == 0 ? 6 * longest : longest;
    std::array<double, 3> recent_rates{};  // Seconds for each unit of size. One may be an awkward shape, or chance.
    for (const Trial& trial : source.next_round()) {
      const double size = size_of(trial);
      if (std::ranges::min(recent_rates) * size > limit || !is_early(round == 0 ? 1 : first_share)) break;
      const auto seconds = timer.time(trial, runner, kRuns, 8 * longest);
      if (!seconds) continue;
      timings.push_back({trial, *seconds, *workload_of_trial(trial)});
      recent_rates[timings.size() % recent_rates.size()] = *seconds / size;
    }
  }
  for (int pass = 1; pass < effort.passes; ++pass) {
    for (auto& [trial, seconds, workload] : timings) {
      if (is_early(1)) seconds = std::min(seconds, timer.time(trial, runner, kRuns, 8 * longest).value_or(seconds));
    }
  }
  return timings;
}

}  // namespace blastoff
