#include "log/summary.h"

#include <algorithm>

namespace blastoff {
namespace {

constexpr std::size_t kMostReasons = 48;

// Unlike operator[], this allocates only for a new key.
template <class Map>
auto& entry_for(Map& map, std::string_view key) {
  const auto known = map.find(key);
  return known != map.end() ? known->second : map[std::string(key)];
}

}  // namespace

void RoutineTotals::merge(const RoutineTotals& other) {
  gpu = {gpu.calls + other.gpu.calls, gpu.seconds + other.gpu.seconds};
  cpu = {cpu.calls + other.cpu.calls, cpu.seconds + other.cpu.seconds};
  predicted_cpu_seconds += other.predicted_cpu_seconds;
  saved_seconds += other.saved_seconds;
  for (const auto& [reason, count] : other.cpu_reasons) count_reason(reason, count);
}

void RoutineTotals::count_reason(std::string_view reason, Index count) {
  const bool has_room = cpu_reasons.size() < kMostReasons || cpu_reasons.contains(reason);
  entry_for(cpu_reasons, has_room ? reason : "other reasons") += count;
}

std::vector<std::pair<std::string, Index>> RoutineTotals::top_reasons(std::size_t most) const {
  std::vector<std::pair<std::string, Index>> reasons(cpu_reasons.begin(), cpu_reasons.end());
  std::ranges::stable_sort(reasons, std::greater{}, &std::pair<std::string, Index>::second);
  reasons.resize(std::min(most, reasons.size()));
  return reasons;
}

void Summary::add(const CallRecord& call) {
  RoutineTotals& totals = entry_for(routines, call.routine);
  RouteTotals& route = call.offloaded ? totals.gpu : totals.cpu;
  ++route.calls;
  route.seconds += call.seconds;
  totals.predicted_cpu_seconds += call.predicted_cpu_seconds;
  totals.saved_seconds += call.saved_seconds;
  if (!call.offloaded) totals.count_reason(call.reason, 1);
}

void Summary::merge(const Summary& other) {
  for (const auto& [name, totals] : other.routines) routines[name].merge(totals);
  dry_run |= other.dry_run;
}

RoutineTotals Summary::total() const {
  RoutineTotals all;
  for (const auto& [name, totals] : routines) all.merge(totals);
  return all;
}

}  // namespace blastoff
