#include "prepare/calibrate.h"

#include <cmath>
#include <random>

#include "host/stopwatch.h"
#include "policy/workload.h"

namespace blastoff {
namespace {

constexpr std::size_t kTrialsPerRound = 30;
constexpr int kRuns = 2;  // The first brings the operands into the caches, as far as they fit.
constexpr int kLapackRuns = 3;
constexpr std::size_t kLeastLapackTimings = 2;
constexpr Index kLapackArrayBytes = Index{64} << 20;

// Roughly in proportion to its time, on any route.
double size_of(const Trial& trial) {
  return sum_over_workloads(to_job(trial.call()).task, [](const Workload& load) {
    return load.real_work + 8 * (load.a_bytes + load.b_bytes + load.c_bytes);
  });
}

class TrialSource {
 public:
  TrialSource(const std::function<bool(const Routine&)>& wanted, Index array_bytes) : array_bytes_(array_bytes) {
    for (const Routine& routine : kRoutines) {
      if (!can_be_timed(routine) || routine.is_lapack() || !wanted(routine)) continue;
      // GEMM has a third size, and is most of what programs call.
      routines_.insert(routines_.end(), routine.operation == Operation::gemm ? 2 : 1, routine.id);
    }
  }

  // From small to large.
  std::vector<Trial> next_round() {
    std::vector<Trial> round;
    while (round.size() < kTrialsPerRound && !routines_.empty()) {
      const Trial trial = draw(routine(routines_[turn_ % routines_.size()]));
      const Job job = to_job(trial.call());
      if (job.cpu_only != nullptr || job.work < default_least_work(trial.routine) / 4) continue;
      if (TrialTimer::array_bytes(trial) > array_bytes_) continue;
      round.push_back(trial);
      ++turn_;
    }
    std::ranges::sort(round, {}, size_of);
    return round;
  }

 private:
  // Sizes from 8 to 16384, evenly in their logarithm.
  Trial draw(const Routine& routine) {
    Trial trial{routine.id, std::vector<Index>(size_parameters(routine).size())};
    for (Index& size : trial.sizes)
      size = std::llround(std::exp2(std::uniform_real_distribution<>(3, 14)(random_)));
    for (const Parameter flag : flag_parameters(routine)) {
      const std::string_view letters = values_of(flag).letters;
      trial.flags += flag == Parameter::diag ? 'u' : letters[random_() % letters.size()];
    }
    trial.accumulates = random_() % 2 == 1;
    return trial;
  }

  std::minstd_rand random_;  // NOLINT(cert-msc51-cpp): both routes get the same trials.
  std::vector<RoutineId> routines_;
  std::size_t turn_ = 0;
  Index array_bytes_;
};

// Square and tall matrices, with few right-hand sides and with many, from where offloading is first considered.
std::vector<Trial> lapack_trials(const Routine& routine, const std::string& flags) {
  const ParameterList& parameters = routine.signature().parameters;
  const auto has = [&](Parameter parameter) { return parameters.contains(parameter); };
  std::vector<Trial> trials;
  const auto add = [&](Index rows, Index order, Index sides) {
    Trial trial{routine.id, {}, flags};
    for (const Parameter size : size_parameters(routine)) {
      const bool counts_sides = size == Parameter::nrhs || (size == Parameter::n && has(Parameter::side));
      trial.sizes.push_back(size == Parameter::m ? rows : counts_sides ? sides : order);
    }
    if (TrialTimer::array_bytes(trial) <= kLapackArrayBytes) trials.push_back(trial);
  };
  for (const Index order : {192, 384, 640, 1024, 1536, 2560}) {
    add(order, order, order);
    if (has(Parameter::nrhs) || has(Parameter::side)) add(order, order, 1);
    if (has(Parameter::m)) add(8 * order, order / 4, order / 4);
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
    timings.push_back({trial, *shortest});
    rate = *shortest / size_of(trial);
  }
  return timings.size() >= kLeastLapackTimings ? timings : std::vector<Timing>{};
}

}  // namespace

std::vector<Timing> time_lapack_trials(RoutineId id, const Runner& runner) {
  const Routine& row = routine(id);
  std::vector<Timing> timings = time_in_turn(lapack_trials(row, ""), runner, kLapackCalibrationSeconds);
  if (timings.empty() || !is_spectral(row.operation)) return timings;
  const char* flags = row.signature().parameters.contains(Parameter::jobvt) ? "nn" : "n";
  const auto values_only = time_in_turn(lapack_trials(row, flags), runner, kLapackCalibrationSeconds / 2);
  if (values_only.empty()) return {};
  timings.insert(timings.end(), values_only.begin(), values_only.end());
  return timings;
}

std::vector<Timing> time_trials(TrialTimer& timer, const Runner& runner, const Effort& effort,
                                const std::function<bool(const Routine&)>& wanted) {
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
      timings.push_back({trial, *seconds});
      recent_rates[timings.size() % recent_rates.size()] = *seconds / size;
    }
  }
  for (int pass = 1; pass < effort.passes; ++pass) {
    for (auto& [trial, seconds] : timings) {
      if (is_early(1)) seconds = std::min(seconds, timer.time(trial, runner, kRuns, 8 * longest).value_or(seconds));
    }
  }
  return timings;
}

}  // namespace blastoff
