#include "log/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace blastoff {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostReasons = 48;
constexpr std::size_t kReasonsShown = 2;

constexpr const char* kNoCalls =
    "no BLAS call was seen. Likely causes: the program made none, or only to Fortran level 1 or to "
    "LAPACK routines that are not intercepted; its BLAS is "
    "linked statically, or opened by handle as Julia's is, which needs `blastoff run`; a child did the work, and "
    "has its own summary unless it "
    "lost LD_PRELOAD (sudo, env -i, a container)";

template <class Map>
auto& entry_for(Map& map, std::string_view key) {
  const auto known = map.find(key);
  return known != map.end() ? known->second : map[std::string(key)];
}

std::string row(std::string_view name, const RoutineTotals& totals, std::size_t reasons_shown) {
  std::string line = totals_row(name, totals);
  const char* separator = "  ";
  for (const auto& [reason, calls] : totals.top_reasons(reasons_shown)) {
    line += fmt::format("{}{} ({})", std::exchange(separator, "; "), reason, calls);
  }
  return line;
}

}  // namespace

std::string totals_heading(std::string_view first, bool dry_run, std::string_view last) {
  return fmt::format("{:<20}{:>10}{:>13}{:>11}{:>13}{:>14}  {}", first, "gpu calls", "gpu seconds", "cpu calls",
                     "cpu seconds", dry_run ? "would save, s" : "est. saved, s", last);
}

std::string totals_row(std::string_view name, const RoutineTotals& totals) {
  return fmt::format("{:<20} {:>9} {:>12.6f} {:>10} {:>12.6f} {:>13.3f}", name, totals.gpu.calls,
                     totals.gpu.seconds, totals.cpu.calls, totals.cpu.seconds, totals.saved_seconds);
}

void RoutineTotals::merge(const RoutineTotals& other) {
  gpu = {gpu.calls + other.gpu.calls, gpu.seconds + other.gpu.seconds};
  cpu = {cpu.calls + other.cpu.calls, cpu.seconds + other.cpu.seconds};
  predicted_cpu_seconds += other.predicted_cpu_seconds;
  saved_seconds += other.saved_seconds;
  for (const auto& [reason, calls] : other.cpu_reasons) count_reason(reason, calls);
}

void RoutineTotals::count_reason(std::string_view reason, Index calls) {
  const bool has_room = cpu_reasons.size() < kMostReasons || cpu_reasons.contains(reason);
  entry_for(cpu_reasons, has_room ? reason : "other reasons") += calls;
}

Json RoutineTotals::to_json() const {
  return {{"gpu_calls", gpu.calls},
          {"gpu_seconds", gpu.seconds},
          {"cpu_calls", cpu.calls},
          {"cpu_seconds", cpu.seconds},
          {"predicted_cpu_seconds", predicted_cpu_seconds},
          {"saved_seconds", saved_seconds},
          {"cpu_reasons", cpu_reasons}};
}

std::vector<std::pair<std::string, Index>> RoutineTotals::top_reasons(std::size_t most) const {
  std::vector<std::pair<std::string, Index>> reasons(cpu_reasons.begin(), cpu_reasons.end());
  std::stable_sort(reasons.begin(), reasons.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  reasons.resize(std::min(most, reasons.size()));
  return reasons;
}

void Summary::add(const Entry& call) {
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

Json Summary::to_json() const {
  Json json{{"dry_run", dry_run}, {"routines", Json::object()}};
  for (const auto& [name, totals] : routines) json["routines"][name] = totals.to_json();
  if (routines.empty()) json["message"] = kNoCalls;
  return json;
}

Summary Summary::from_json(const Json& record) {
  Summary summary{.routines = {}, .dry_run = record.value("dry_run", false)};
  for (const auto& [name, fields] : record.at("routines").items()) {
    RoutineTotals& totals = summary.routines[name];
    totals.gpu = {fields.at("gpu_calls"), fields.at("gpu_seconds")};
    totals.cpu = {fields.at("cpu_calls"), fields.at("cpu_seconds")};
    totals.predicted_cpu_seconds = fields.value("predicted_cpu_seconds", 0.0);
    totals.saved_seconds = fields.value("saved_seconds", 0.0);
    const Json reasons = fields.value("cpu_reasons", Json::object());
    for (const auto& [reason, calls] : reasons.items()) totals.count_reason(reason, calls);
  }
  return summary;
}

std::vector<std::string> Summary::table() const {
  if (routines.empty()) return {kNoCalls};
  std::vector<std::string> lines{totals_heading("routine", dry_run, "why on the CPU")};
  for (const auto& [name, totals] : routines) lines.push_back(row(name, totals, kReasonsShown));
  const RoutineTotals all = total();
  if (routines.size() > 1) lines.push_back(row("total", all, 0));
  if (const double without = all.predicted_cpu_seconds, with = without - all.saved_seconds; dry_run && with > 0) {
    lines.push_back(
        fmt::format("dry run: on the profile's machine these calls would take {:.3g} s, not {:.3g} s ({:.1f}x), "
                    "start-up included",
                    with, without, without / with));
  }
  return lines;
}

}  // namespace blastoff
