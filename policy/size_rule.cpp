#include "policy/size_rule.h"

#include <limits>

namespace blastoff {
namespace {

// Multiply-adds per element moved. A 25 GB/s link keeps up with a 1 TFLOP/s CPU at 160.
constexpr double kLeastWorkPerElement = 200;

double elements_moved(const Update& update) {
  const auto elements = [](const HostMatrix& matrix) {
    return static_cast<double>(matrix.rows) * static_cast<double>(matrix.cols);
  };
  return elements(update.a) + elements(update.b) + elements(update.c);
}

}  // namespace

double least_offloaded_work(const Settings& settings, RoutineId routine) {
  if (!settings.problems.empty() || settings.mode == Mode::cpu) return std::numeric_limits<double>::infinity();
  if (settings.mode == Mode::gpu) return 0;
  const auto& threshold = settings.thresholds[index_of(routine)];
  if (!threshold) return kDefaultLeastWork;
  const auto size = static_cast<double>(*threshold);
  return gemm_work(size, size, size);
}

Decision decide(const Settings& settings, RoutineId routine, const Update& update) {
  if (!settings.problems.empty()) return {false, "a setting is invalid"};
  if (settings.mode == Mode::cpu) return {false, "mode is cpu"};
  if (!update.has_product()) return {false, "nothing to multiply"};
  if (settings.mode == Mode::gpu) return {true, "mode is gpu"};

  const bool large = update.work() >= least_offloaded_work(settings, routine);
  if (settings.thresholds[index_of(routine)]) {
    return {large, large ? "at or above the threshold" : "below the threshold"};
  }
  if (!large) return {false, "too small to repay the copies"};
  if (update.work() < kLeastWorkPerElement * elements_moved(update)) return {false, "too thin to repay the copies"};
  return {true, "large enough to repay the copies"};
}

}  // namespace blastoff
