#include "log/read/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "log/read/units.h"

namespace blastoff {
namespace {

constexpr std::size_t kMostRoutines = 400;
constexpr std::size_t kMostWarnings = 50;
constexpr std::size_t kMostRanksOfAWarning = 16;
constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLongestReason = 400;
constexpr std::size_t kLongestWarning = 2000;
constexpr Interval kCallsInAll{0, 4e18};  // Fits an Index.

std::string_view clipped(std::string_view text, std::size_t most) {
  const auto continues_a_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (most > 0 && most < text.size() && continues_a_character(text[most])) --most;
  return text.substr(0, most);
}

// Each field is in range already, but the counts of the reasons must also fit among the calls.
void check_reasons(const RoutineTotals& totals) {
  auto unexplained = static_cast<double>(totals.calls());
  for (const auto& [reason, count] : totals.cpu_reasons)
    unexplained -= in_range("the count of a reason", static_cast<double>(count), {0, unexplained});
}

}  // namespace

std::string Findings::Warning::text() const {
  std::vector<std::string> remarks;
  if (times > 1) remarks.push_back(counted(times, "time"));
  if (!ranks.empty()) {
    remarks.push_back(fmt::format("rank{} {}{}", ranks.size() > 1 ? "s" : "", fmt::join(ranks, ", "),
                                  has_more_ranks ? " and more" : ""));
  }
  return remarks.empty() ? message : fmt::format("{} ({})", message, fmt::join(remarks, "; "));
}

const std::string& Findings::bounded_name(std::string_view routine) {
  routine = clipped(routine, kLongestName);
  if (const auto known = routines_.find(routine); known != routines_.end()) return *known;
  return *routines_.emplace(routines_.size() < kMostRoutines ? routine : "other routines").first;
}

void Findings::add_call(CallRecord call) {
  call.routine = bounded_name(call.routine);
  call.reason = clipped(call.reason, kLongestReason);
  tally_.add_call(call);
  observer_(call);
  ++call_records_;
  has_totals_ = true;
  has_dry_run_ |= call.dry_run;
}

void Findings::add_summary(const Writer& writer, const Summary& summary) {
  double calls = summarized_calls_;
  for (const auto& [name, totals] : summary.routines) {
    check_reasons(totals);
    calls += static_cast<double>(totals.calls());
  }
  summarized_calls_ = in_range("the sum of all calls", calls, kCallsInAll);

  Summary bounded;
  for (const auto& [name, totals] : summary.routines) {
    RoutineTotals& kept = bounded.routines[bounded_name(name)];
    kept.merge({totals.gpu, totals.cpu, totals.predicted_cpu_seconds, totals.saved_seconds, {}});
    for (const auto& [reason, count] : totals.cpu_reasons)
      kept.count_reason(clipped(reason, kLongestReason), count);
  }
  tally_.add_summary(writer, std::move(bounded));
  has_totals_ = true;
  has_dry_run_ |= !summary.routines.empty() && summary.dry_run;
  has_real_summary_ |= !summary.routines.empty() && !summary.dry_run;
}

void Findings::add_warning(Index rank, std::string_view message) {
  message = clipped(message, kLongestWarning);
  auto known = std::ranges::find(warnings_, message, &Warning::message);
  if (known == warnings_.end() && warnings_.size() >= kMostWarnings) {
    ++unlisted_warnings_;
    return;
  }
  if (known == warnings_.end()) known = warnings_.insert(known, {std::string(message)});
  Warning& warning = *known;
  ++warning.times;
  if (rank != kNoRank) warning.ranks.insert(rank);
  if (warning.ranks.size() > kMostRanksOfAWarning) {
    warning.ranks.erase(std::prev(warning.ranks.end()));
    warning.has_more_ranks = true;
  }
}

std::vector<std::string> Findings::notes() const {
  std::vector<std::string> notes = notes_;
  if (!has_totals()) {
    notes.emplace_back("the log has only warnings. For a table, run the program with BLASTOFF_LOG=summary or all");
  }
  std::ranges::move(tally_.notes(), std::back_inserter(notes));
  if (has_dry_run_ && has_real_summary_) {
    notes.emplace_back("dry runs and real runs are added together here. Report them separately");
  }
  if (unlisted_warnings_ > 0) notes.push_back(counted(unlisted_warnings_, "more warning") + " not listed");
  return notes;
}

}  // namespace blastoff
