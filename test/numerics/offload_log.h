#pragma once

#include <string>

struct LoggedCall {
  std::string symbol;
  std::string route;
  std::string reason;
};

// The one record that BLASTOFF_LOG_FILE has gained since the last call of this. Throws if there is none, or more.
LoggedCall take_logged_call();
