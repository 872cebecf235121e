#pragma once

#include <string>
#include <vector>

namespace blastoff {

struct ReportOptions {
  std::vector<std::string> logs;  // "-" is standard input.
  std::string html_file;          // Empty: no page.
  bool json = false;
};

// `blastoff report`. Throws, with a message for the user, if it cannot be done.
void report(const ReportOptions& options);

}  // namespace blastoff
