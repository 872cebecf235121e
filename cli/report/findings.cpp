#include "report/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/units.h"

namespace blastoff {
namespace {

constexpr std::size_t kMostRoutines = 400;
constexpr std::size_t kMostWarnings = 50;
constexpr std::size_t kMostRanksOfAWarning = 16;
constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLongestReason = 400;
constexpr std::size_t kLongestWarning = 2000;
constexpr double kMostCallsInAll = 4e18;  // Fits an Index.

std::string_view clipped(std::string_view text, std::size_t most) {
  const auto continues_a_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (most > 0 && most < text.size() && continues_a_character(text[most])) --most;
  return text.substr(0, most);
}

// Returns the number of calls.
double checked(const RoutineTotals& totals) {
  double calls = 0;
  for (const RouteTotals& route : {totals.gpu, totals.cpu}) {
    calls += in_range("a count of calls", static_cast<double>(route.calls), 0, kMostCalls);
    in_range("a total of seconds", route.seconds, 0, kMostSeconds);
  }
  in_range("the predicted time", totals.predicted_cpu_seconds, 0, kMostSeconds);
  in_range("the saving", totals.saved_seconds, -kMostSeconds, kMostSeconds);
  double unexplained = calls;
  for (const auto& [reason, count] : totals.cpu_reasons) {
    unexplained -= in_range("the count of a reason", static_cast<double>(count), 0, unexplained);
  }
  return calls;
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

std::pair<const std::string, Scatter>& Findings::routine_named(std::string_view name) {
  name = clipped(name, kLongestName);
  if (const auto known = scatters_.find(name); known != scatters_.end()) return *known;
  if (scatters_.size() >= kMostRoutines) name = "other routines";
  return *scatters_.try_emplace(std::string(name), name).first;
}

void Findings::add_call(const LoggedCall& call) {
  auto& [name, scatter] = routine_named(call.routine);
  ledger_.add_call(call.writer, {name, call.offloaded, clipped(call.reason, kLongestReason), call.seconds,
                                 call.predicted_cpu_seconds.value_or(0), call.saved_seconds});
  ++call_records_;
  plotted_calls_ += scatter.add(call) ? 1 : 0;
  has_predictions_ |= call.predicted_cpu_seconds.has_value() || call.saved_seconds != 0;
  has_dry_run_ |= call.dry_run;
}

void Findings::add_summary(const Writer& writer, const Summary& summary) {
  double calls = summarized_calls_;
  for (const auto& [name, totals] : summary.routines) calls += checked(totals);
  summarized_calls_ = in_range("the sum of all calls", calls, 0, kMostCallsInAll);

  Summary bounded;
  for (auto [name, totals] : summary.routines) {
    for (const auto& [reason, count] : std::exchange(totals.cpu_reasons, {})) {
      totals.count_reason(clipped(reason, kLongestReason), count);
    }
    bounded.routines[routine_named(name).first].merge(totals);
    has_predictions_ |= totals.saved_seconds != 0;
  }
  ledger_.add_summary(writer, std::move(bounded));
  ++summaries_;
  if (!summary.routines.empty()) (summary.dry_run ? has_dry_run_ : has_real_summary_) = true;
}

void Findings::add_warning(Index rank, std::string_view message) {
  message = clipped(message, kLongestWarning);
  const auto known = std::ranges::find(warnings_, message, &Warning::message);
  if (known == warnings_.end() && warnings_.size() >= kMostWarnings) {
    ++unlisted_warnings_;
    return;
  }
  Warning& warning = known != warnings_.end() ? *known : warnings_.emplace_back(Warning{std::string(message)});
  ++warning.times;
  if (rank != kNoRank) warning.ranks.insert(rank);
  if (warning.ranks.size() > kMostRanksOfAWarning) {
    warning.ranks.erase(std::prev(warning.ranks.end()));
    warning.has_more_ranks = true;
  }
}

Summary Findings::summary() const {
  Summary summary = ledger_.totals();
  summary.dry_run = has_dry_run_;
  return summary;
}

std::vector<std::string> Findings::notes() const {
  std::vector<std::string> notes = notes_;
  if (!has_totals()) {
    notes.emplace_back("the log has only warnings. For a table, run the program with BLASTOFF_LOG=summary or all");
  }
  if (const Index calls = ledger_.calls_without_summary(); calls > 0) {
    notes.push_back(
        fmt::format("no summary covers {}, as when a process is killed or still running. They are counted, but "
                    "below BLASTOFF_LOG=all such a process's CPU calls are unknown",
                    counted(calls, "call")));
  }
  if (ledger_.may_count_twice()) {
    notes.emplace_back(
        "too many processes were unfinished at once to match all calls with their summaries, so some may be "
        "counted twice. Put %p in BLASTOFF_LOG_FILE");
  }
  if (has_dry_run_ && has_real_summary_) {
    notes.emplace_back("dry runs and real runs are added together here. Report them separately");
  }
  if (!has_predictions_ && ledger_.totals().total().gpu.calls > 0) {
    notes.emplace_back("the log has no predictions, so the time saved is unknown and counts as zero");
  }
  if (!ranks().is_complete()) {
    notes.push_back(fmt::format("only {} are listed. The others count in the routines' totals",
                                counted(Ranks::kMostRanks, "rank")));
  }
  if (unlisted_warnings_ > 0) notes.push_back(counted(unlisted_warnings_, "more warning") + " not listed");
  return notes;
}

}  // namespace blastoff
