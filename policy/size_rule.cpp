#include "policy/size_rule.h"

#include <limits>

namespace blastoff {
namespace {

// Multiply-adds per element moved. A 25 GB/s link keeps up with a 1 TFLOP/s CPU at 160.
constexpr double kLeastWorkPerElement = 200;

}  // namespace

double least_offloaded_work(const Settings& settings, RoutineId routine) {
  if (!settings.problems.empty() || settings.mode == Mode::cpu) return std::numeric_limits<double>::infinity();
  if (settings.mode == Mode::gpu) return 0;
  const auto& threshold = settings.thresholds[index_of(routine)];
  if (!threshold) return default_least_work(routine);
  const auto size = static_cast<double>(*threshold);
  return gemm_work(size, size, size);
}

Decision decide(const Settings& settings, RoutineId routine, const Job& job) {
  const Cost& cost = job.cost;
  if (!settings.problems.empty()) return {false, "a setting is invalid"};
  if (settings.mode == Mode::cpu) return {false, "mode is cpu"};
  if (job.cpu_only != nullptr) return {false, job.cpu_only};
  if (cost.work == 0) return {false, "no work for a device"};
  if (settings.mode == Mode::gpu) return {true, "mode is gpu"};

  const bool large = cost.work >= least_offloaded_work(settings, routine);
  if (settings.thresholds[index_of(routine)]) {
    return {large, large ? "at or above the threshold" : "below the threshold"};
  }
  if (blastoff::routine(routine).signature().level != Level::three)
    return {false, "copying cannot pay at this level"};
  if (!large) return {false, "too small to repay the copies"};
  if (cost.work < kLeastWorkPerElement * cost.elements) return {false, "too thin to repay the copies"};
  return {true, "large enough to repay the copies"};
}

}  // namespace blastoff
