// How a process passes its totals to `blastoff run`: it keeps a summary record in a file in a private folder.
#pragma once

#include "log/summary.h"

namespace blastoff {

inline constexpr const char* kTotalsExtension = ".json";

class TotalsFile {
 public:
  explicit TotalsFile(const std::string& folder);

  // A process may end without its exit handlers, as multiprocessing's workers do. So `update` saves now and then.
  void update(const Summary& summary, double call_seconds);
  void save(const Summary& summary);

 private:
  std::string path_;
  double saved_at_ = -1;
  int saves_ = 0;
};

}  // namespace blastoff
