// All that a report keeps of its logs. Every part is bounded, whatever they hold.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "report/ledger.h"
#include "report/record.h"
#include "report/scatter.h"

namespace blastoff {

class Findings {
 public:
  struct Warning {
    std::string message;
    Index times = 0;
    std::set<Index> ranks{};  // The lowest that gave it.
    bool has_more_ranks = false;

    std::string text() const;
  };

  void add_call(const LoggedCall& call);
  // Throws DamagedRecord, and adds nothing, if a number in it is impossible.
  void add_summary(const Writer& writer, const Summary& summary);
  void add_warning(Index rank, std::string_view message);
  void add_note(std::string note) { notes_.push_back(std::move(note)); }
  void end_file() { ledger_.end_file(); }

  Summary summary() const;
  const Ranks& ranks() const { return ledger_.ranks(); }
  // False for a log with only warnings, which does not show that there were no calls.
  bool has_totals() const { return call_records_ + summaries_ > 0; }
  bool has_predictions() const { return has_predictions_; }
  Index call_records() const { return call_records_; }
  Index plotted_calls() const { return plotted_calls_; }
  const std::map<std::string, Scatter, std::less<>>& scatters() const { return scatters_; }
  // In the order of their first appearance.
  const std::vector<Warning>& warnings() const { return warnings_; }
  // What the reader should know about the logs themselves: what was skipped, and what they lack.
  std::vector<std::string> notes() const;

 private:
  std::pair<const std::string, Scatter>& routine_named(std::string_view name);

  Ledger ledger_;
  std::map<std::string, Scatter, std::less<>> scatters_;
  std::vector<Warning> warnings_;
  std::vector<std::string> notes_;
  Index call_records_ = 0;
  Index plotted_calls_ = 0;
  Index summaries_ = 0;
  Index unlisted_warnings_ = 0;
  double summarized_calls_ = 0;
  bool has_predictions_ = false;
  bool has_dry_run_ = false;
  bool has_real_summary_ = false;
};

}  // namespace blastoff
