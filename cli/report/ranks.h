// The MPI ranks that wrote the logs: where each ran, and its totals.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "log/summary.h"
#include "report/record.h"

namespace blastoff {

class Ranks {
 public:
  struct Row {
    std::string host;  // The first that the rank was seen on.
    bool has_other_hosts = false;
    RoutineTotals totals;  // Without reasons.

    std::string hosts() const { return has_other_hosts ? host + " and others" : host; }
  };

  static constexpr std::size_t kMostRanks = 16'384;

  // These ignore a process that is no rank.
  void add_writer(const Writer& writer);
  void add_totals(Index rank, const Summary& summary);

  const std::map<Index, Row>& rows() const { return rows_; }
  bool is_complete() const { return is_complete_; }
  // Lines for people, to be printed through `printable`.
  std::vector<std::string> table(bool dry_run) const;

 private:
  std::map<Index, Row> rows_;
  bool is_complete_ = true;
};

}  // namespace blastoff
