#include "report/ledger.h"

#include <algorithm>

namespace blastoff {
namespace {

// An entry is a process, or a routine or a reason in one.
constexpr std::size_t kMostEntries = 100'000;
constexpr Index kCallsBetweenChecks = 16'384;

std::size_t entries_in(const Summary& summary) {
  std::size_t entries = 1;
  for (const auto& [name, totals] : summary.routines) entries += 1 + totals.cpu_reasons.size();
  return entries;
}

RouteTotals remainder(const RouteTotals& waiting, const RouteTotals& covered) {
  if (waiting.calls <= covered.calls) return {};
  return {waiting.calls - covered.calls, std::max(0.0, waiting.seconds - covered.seconds)};
}

// Leaves in `waiting` what `summary` does not cover.
void cancel(RoutineTotals& waiting, RoutineTotals& summary) {
  // Call records have every reason. A text table has the two commonest, and an old summary has none.
  if (waiting.cpu.calls >= summary.cpu.calls || summary.cpu_reasons.empty()) {
    summary.cpu_reasons = std::move(waiting.cpu_reasons);
  }
  waiting.cpu_reasons.clear();
  const bool has_whole_saving = waiting.gpu.calls >= summary.gpu.calls;
  waiting.saved_seconds = has_whole_saving ? waiting.saved_seconds - summary.saved_seconds : 0;
  waiting.gpu = remainder(waiting.gpu, summary.gpu);
  waiting.cpu = remainder(waiting.cpu, summary.cpu);
  waiting.predicted_cpu_seconds = std::max(0.0, waiting.predicted_cpu_seconds - summary.predicted_cpu_seconds);
}

}  // namespace

void Ledger::add_call(const Writer& writer, const Summary::Entry& call) {
  ranks_.add_writer(writer);
  Waiting& process = waiting_[writer.process];
  process.calls.add(call);
  process.last_call = ++calls_seen_;
  if (calls_seen_ % kCallsBetweenChecks == 0) settle_oldest_if_full();
}

void Ledger::add_summary(const Writer& writer, Summary summary) {
  ranks_.add_writer(writer);
  const ProcessId& id = writer.process;
  if (const auto process = waiting_.find(id); process != waiting_.end()) {
    auto& routines = process->second.calls.routines;
    for (auto& covered : summary.routines) {
      const auto waiting = routines.find(covered.first);
      if (waiting == routines.end()) continue;
      cancel(waiting->second, covered.second);
      if (waiting->second.gpu.calls + waiting->second.cpu.calls == 0) routines.erase(waiting);
    }
    if (routines.empty()) waiting_.erase(process);
  }
  may_count_twice_ |= !settled_early_.empty() && settled_early_[id.pid % kLinuxPids];
  count(id, summary);
}

void Ledger::end_file() {
  for (const auto& [id, process] : waiting_) settle(id, process.calls);
  waiting_.clear();
  settled_early_.clear();
}

void Ledger::settle(const ProcessId& id, const Summary& calls) {
  for (const auto& [name, totals] : calls.routines) calls_without_summary_ += totals.gpu.calls + totals.cpu.calls;
  count(id, calls);
}

void Ledger::count(const ProcessId& id, const Summary& calls) {
  totals_.merge(calls);
  ranks_.add_totals(id.rank, calls);
}

void Ledger::settle_oldest_if_full() {
  std::size_t entries = 0;
  for (const auto& [id, process] : waiting_) entries += entries_in(process.calls);
  if (entries <= kMostEntries) return;

  std::vector<std::pair<Index, ProcessId>> by_age;
  by_age.reserve(waiting_.size());
  for (const auto& [id, process] : waiting_) by_age.emplace_back(process.last_call, id);
  std::ranges::sort(by_age, {}, &std::pair<Index, ProcessId>::first);
  settled_early_.resize(kLinuxPids);
  for (const auto& [last_call, id] : by_age) {
    if (entries <= kMostEntries / 2) break;
    const auto process = waiting_.extract(id);
    entries -= entries_in(process.mapped().calls);
    settle(id, process.mapped().calls);
    settled_early_[id.pid % kLinuxPids] = true;
  }
}

}  // namespace blastoff
