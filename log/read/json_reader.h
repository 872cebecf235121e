// Reads the records of a JSON Lines log.
#pragma once

#include "log/read/findings.h"

namespace blastoff {

// False if the line is not blastoff's: a program may print JSON too. Throws DamagedRecord, or std::runtime_error
// for a record of a later format.
bool read_json_line(std::string_view line, Findings& findings);

// Adds up the files that TotalsFile has left in a folder. Throws if a file cannot be read.
Summary collect_totals(const std::string& folder);

}  // namespace blastoff
