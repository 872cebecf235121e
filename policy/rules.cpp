#include "policy/rules.h"

namespace blastoff {

Ruling rule_on(const std::vector<Rule>& rules, const Call& call, const Job& job) {
  const Routine& routine = call.routine();
  const double work = job.work;
  const auto rule = std::ranges::find_if(rules, [&](const Rule& candidate) {
    return candidate.routines[index_of(routine.id)] && candidate.least_work <= work && work <= candidate.most_work;
  });
  const Route route = rule != rules.end() ? rule->route : Route::automatic;
  if (route == Route::cpu && work > 0) return {route, rule->reason.c_str()};
  if (job.cpu_only != nullptr) return {Route::cpu, job.cpu_only};
  if (work == 0) return {Route::cpu, "no work for a device"};
  if (route == Route::gpu) return {route, rule->reason.c_str()};

  if (!routine.can_repay_copies()) return {Route::cpu, "copying cannot pay at this level"};
  if (work < default_least_work(routine.id)) return {Route::cpu, "too small to repay the copies"};
  return {Route::automatic, nullptr};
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

}  // namespace blastoff
