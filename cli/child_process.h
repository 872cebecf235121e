#pragma once

#include "log/summary.h"

namespace blastoff {

struct PreloadedRun {
  int status;  // As `wait` gives it.
  bool started;
  Summary summary;  // Of the command and all its descendants.
};

// Runs a command under the preload, with some more variables, and passes on the signals that this process is sent.
PreloadedRun run_preloaded(const std::vector<std::string>& command,
                           const std::map<std::string, std::string>& variables);

}  // namespace blastoff
