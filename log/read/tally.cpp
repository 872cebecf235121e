#include "log/read/tally.h"

#include <fmt/format.h>

#include <algorithm>

#include "log/read/units.h"

namespace blastoff {
namespace {

// An entry is a waiting process, or a routine or a reason in its totals.
constexpr std::size_t kMostEntries = 100'000;
constexpr Index kCallsBetweenChecks = 16'384;
constexpr std::size_t kMostRanks = 16'384;
// Linux's limits.
constexpr std::size_t kMostPids = 1 << 22;
constexpr std::size_t kLongestHost = 64;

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
  // Call records have every reason, and a text table only the two commonest.
  if (waiting.cpu.calls >= summary.cpu.calls) summary.cpu_reasons = std::move(waiting.cpu_reasons);
  waiting.cpu_reasons.clear();
  const bool has_whole_saving = waiting.gpu.calls >= summary.gpu.calls;
  waiting.saved_seconds = has_whole_saving ? waiting.saved_seconds - summary.saved_seconds : 0;
  waiting.gpu = remainder(waiting.gpu, summary.gpu);
  waiting.cpu = remainder(waiting.cpu, summary.cpu);
  waiting.predicted_cpu_seconds = std::max(0.0, waiting.predicted_cpu_seconds - summary.predicted_cpu_seconds);
}

}  // namespace

void Tally::add_call(const CallRecord& call) {
  list_rank(call.writer);
  ++calls_seen_;
  Waiting& process = waiting_[call.writer.process];
  process.calls.add(call);
  process.last_call = calls_seen_;
  if (calls_seen_ % kCallsBetweenChecks == 0) evict_oldest_if_full();
}

void Tally::add_summary(const Writer& writer, Summary summary) {
  list_rank(writer);
  const ProcessId& id = writer.process;
  if (const auto process = waiting_.find(id); process != waiting_.end()) {
    auto& routines = process->second.calls.routines;
    for (auto& covered : summary.routines) {
      const auto waiting = routines.find(covered.first);
      if (waiting == routines.end()) continue;
      cancel(waiting->second, covered.second);
      if (waiting->second.calls() == 0) routines.erase(waiting);
    }
    if (routines.empty()) waiting_.erase(process);
  }
  may_count_twice_ |= !was_evicted_.empty() && was_evicted_[id.pid % kMostPids];
  count(id, summary);
}

void Tally::end_file() {
  for (const auto& [id, process] : waiting_) count_without_summary(id, process.calls);
  waiting_.clear();
  was_evicted_.clear();
}

void Tally::list_rank(const Writer& writer) {
  const Index rank = writer.process.rank;
  if (rank == kNoRank) return;
  const std::string_view host = writer.host.substr(0, kLongestHost);
  if (const auto known = ranks_.find(rank); known != ranks_.end()) {
    known->second.has_other_hosts |= known->second.host != host;
  } else if (ranks_.size() < kMostRanks) {
    ranks_[rank].host = host;
  } else {
    has_unlisted_ranks_ = true;
  }
}

void Tally::count(const ProcessId& id, const Summary& calls) {
  totals_.merge(calls);
  const auto rank = ranks_.find(id.rank);
  if (rank == ranks_.end()) return;
  rank->second.totals.merge(calls.total());
  rank->second.totals.cpu_reasons.clear();
}

void Tally::count_without_summary(const ProcessId& id, const Summary& calls) {
  calls_without_summary_ += calls.total().calls();
  count(id, calls);
}

void Tally::evict_oldest_if_full() {
  std::size_t entries = 0;
  for (const auto& [id, process] : waiting_) entries += entries_in(process.calls);
  if (entries <= kMostEntries) return;

  std::map<Index, ProcessId> by_last_call;
  for (const auto& [id, process] : waiting_) by_last_call[process.last_call] = id;
  was_evicted_.resize(kMostPids);
  for (const auto& [last_call, id] : by_last_call) {
    if (entries <= kMostEntries / 2) break;
    const auto process = waiting_.extract(id);
    entries -= entries_in(process.mapped().calls);
    count_without_summary(id, process.mapped().calls);
    was_evicted_[id.pid % kMostPids] = true;
  }
}

std::vector<std::string> Tally::notes() const {
  std::vector<std::string> notes;
  if (calls_without_summary_ > 0) {
    notes.push_back(
        fmt::format("no summary covers {}, as when a process is killed or still running. They are counted, but "
                    "below BLASTOFF_LOG=all such a process's CPU calls are unknown",
                    counted(calls_without_summary_, "call")));
  }
  if (may_count_twice_) {
    notes.emplace_back(
        "too many processes were unfinished at once to match all calls with their summaries, so some may be "
        "counted twice. Put %p in BLASTOFF_LOG_FILE");
  }
  if (has_unlisted_ranks_) {
    notes.push_back(
        fmt::format("only {} are listed. The others count in the routines' totals", counted(kMostRanks, "rank")));
  }
  return notes;
}

}  // namespace blastoff
