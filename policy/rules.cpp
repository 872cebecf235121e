#include "policy/rules.h"

namespace blastoff {

const Rule* rule_for(const std::vector<Rule>& rules, RoutineId routine, double work) {
  const auto found = std::ranges::find_if(rules, [&](const Rule& rule) { return rule.matches(routine, work); });
  return found != rules.end() ? &*found : nullptr;
}

double least_offloaded_work(const std::vector<Rule>& rules, RoutineId routine) {
  double least = std::numeric_limits<double>::infinity();
  for (const Rule& rule : rules) {
    if (!rule.routines[index_of(routine)]) continue;
    if (rule.route == Route::gpu) least = std::min(least, rule.least_work);
    if (rule.route == Route::automatic)
      least = std::min(least, std::max(rule.least_work, default_least_work(routine)));
    const bool matches_every_size = rule.least_work == 0 && std::isinf(rule.most_work);
    if (matches_every_size) return least;
  }
  return std::min(least, default_least_work(routine));
}

bool forbids_copy_threads(const std::vector<Rule>& rules, RoutineId routine, double length) {
  const auto found = std::ranges::find_if(
      rules, [&](const Rule& rule) { return !rule.is_threshold && rule.matches(routine, length); });
  return found != rules.end() && found->route == Route::cpu;
}

}  // namespace blastoff
