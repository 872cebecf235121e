#pragma once

#include "log/read/findings.h"

namespace blastoff {

// Reads each log once, in either format or a mix, among whatever else the program printed. What is skipped becomes
// a note. Throws if a log cannot be read or is of a later format, or if no log has a record.
void read_logs(const std::vector<std::string>& paths, Findings& findings);

}  // namespace blastoff
