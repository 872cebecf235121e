// All that a report keeps of its logs. Every part is bounded, whatever the logs hold.
#pragma once

#include <functional>
#include <set>

#include "log/read/damage.h"
#include "log/read/tally.h"

namespace blastoff {

class Findings {
 public:
  struct Warning {
    std::string message;
    Index times = 0;
    std::set<Index> ranks{};  // The lowest ranks that gave the warning.
    bool has_more_ranks = false;

    std::string text() const;
  };

  // The observer sees each call under the routine's name in `summary`, so it meets a bounded number of names.
  using CallObserver = std::function<void(const CallRecord&)>;
  explicit Findings(CallObserver observer) : observer_(std::move(observer)) {}

  void add_call(CallRecord call);
  // Throws DamagedRecord, and adds nothing, if the summary's counts are impossible.
  void add_summary(const Writer& writer, const Summary& summary);
  void add_warning(Index rank, std::string_view message);
  void add_note(std::string note) { notes_.push_back(std::move(note)); }
  void end_file() { tally_.end_file(); }

  Summary summary() const { return {tally_.totals().routines, has_dry_run_}; }
  const std::map<Index, RankTotals>& ranks() const { return tally_.ranks(); }
  // False for a log with only warnings, which does not show that there were no calls.
  bool has_totals() const { return has_totals_; }
  Index call_records() const { return call_records_; }
  // In the order of their first appearance.
  const std::vector<Warning>& warnings() const { return warnings_; }
  // What the user should know about the logs themselves: what was skipped, and what they lack.
  std::vector<std::string> notes() const;

 private:
  const std::string& bounded_name(std::string_view routine);

  CallObserver observer_;
  Tally tally_;
  std::set<std::string, std::less<>> routines_;
  std::vector<Warning> warnings_;
  std::vector<std::string> notes_;
  Index call_records_ = 0;
  Index unlisted_warnings_ = 0;
  double summarized_calls_ = 0;
  bool has_totals_ = false;
  bool has_dry_run_ = false;
  bool has_real_summary_ = false;
};

}  // namespace blastoff
