// Totals by routine and by rank that count each call once, although a call may be in a log twice: in its own record
// and in its process's summary.
//
// Call records wait under their process id and rank, and a summary cancels as many as it covers. Records left at
// the end of the file belong to a process that was killed or is still running, even if a later process had the same
// id.
#pragma once

#include "log/summary.h"

namespace blastoff {

struct RankTotals {
  std::string host;  // The first host that the rank was seen on.
  bool has_other_hosts = false;
  RoutineTotals totals{};  // Without reasons.

  std::string hosts() const { return has_other_hosts ? host + " and others" : host; }
};

class Tally {
 public:
  void add_call(const CallRecord& call);
  void add_summary(const Writer& writer, Summary summary);
  // Ids in another file may be another machine's.
  void end_file();

  const Summary& totals() const { return totals_; }
  const std::map<Index, RankTotals>& ranks() const { return ranks_; }
  // Remarks for the user on where the totals may be wrong.
  std::vector<std::string> notes() const;

 private:
  struct Waiting {
    Summary calls;
    Index last_call = 0;
  };

  void list_rank(const Writer& writer);
  void count(const ProcessId& id, const Summary& calls);
  void count_without_summary(const ProcessId& id, const Summary& calls);
  void evict_oldest_if_full();

  Summary totals_;
  std::map<Index, RankTotals> ranks_;
  std::map<ProcessId, Waiting> waiting_;
  std::vector<bool> was_evicted_;  // By process id. Empty until the first eviction.
  Index calls_seen_ = 0;
  Index calls_without_summary_ = 0;
  bool may_count_twice_ = false;  // A summary came for an evicted process.
  bool has_unlisted_ranks_ = false;
};

}  // namespace blastoff
