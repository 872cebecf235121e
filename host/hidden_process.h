#pragma once

#include <string>
#include <vector>

namespace blastoff {

struct Launch {
  std::vector<std::string> arguments;  // The first is the program's path.
  std::vector<std::string> environment;
  std::string working_directory;
  int descriptor;  // It becomes the process's standard input. The output goes nowhere, and all others are closed.
};

// Starts a process that the host program cannot notice: it is no child for `wait`, raises no SIGCHLD, holds no pipe
// open, runs no fork handler, and is outside the process group that Ctrl-C reaches. Returns an errno, or zero.
int start_hidden_process(const Launch& launch);

}  // namespace blastoff
