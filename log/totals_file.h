// How processes pass their totals to `blastoff run`: each keeps one file in a private folder.
#pragma once

#include "log/summary.h"

namespace blastoff {

class TotalsFile {
 public:
  // With no folder it does nothing.
  explicit TotalsFile(const std::string& folder);

  // A process may end without its exit handlers, as multiprocessing's workers do. So this saves now and then.
  void update(const Summary& summary, double call_seconds);
  void save(const Summary& summary);

 private:
  std::string path_;
  double saved_at_ = -1;
  int saves_ = 0;
};

Summary collect_totals(const std::string& folder);

}  // namespace blastoff
