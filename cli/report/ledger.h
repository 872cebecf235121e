// Totals that count each call once, although it may be in a log twice: in its own record and in its process's
// summary.
//
// Call records wait under their process id and rank, and a summary cancels as many as it covers. Those left at the
// end of the file belong to a process that was killed or is still running, even if a later process had the same id.
#pragma once

#include <map>
#include <vector>

#include "log/summary.h"
#include "report/ranks.h"

namespace blastoff {

class Ledger {
 public:
  void add_call(const Writer& writer, const Summary::Entry& call);
  void add_summary(const Writer& writer, Summary summary);
  // Ids in another file may be another machine's.
  void end_file();

  const Summary& totals() const { return totals_; }
  const Ranks& ranks() const { return ranks_; }
  Index calls_without_summary() const { return calls_without_summary_; }
  // Whether a summary came for calls that had been counted already, for lack of room to keep them waiting.
  bool may_count_twice() const { return may_count_twice_; }

 private:
  struct Waiting {
    Summary calls;
    Index last_call = 0;
  };

  void settle(const ProcessId& id, const Summary& calls);
  void count(const ProcessId& id, const Summary& calls);
  void settle_oldest_if_full();

  static constexpr std::size_t kLinuxPids = 1 << 22;

  Summary totals_;
  Ranks ranks_;
  std::map<ProcessId, Waiting> waiting_;
  std::vector<bool> settled_early_;  // By process id. Empty until it happens.
  Index calls_seen_ = 0;
  Index calls_without_summary_ = 0;
  bool may_count_twice_ = false;
};

}  // namespace blastoff
