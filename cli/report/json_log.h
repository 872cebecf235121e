// Reads the lines of a JSON Lines log.
#pragma once

#include <stdexcept>
#include <string_view>

#include "report/findings.h"

namespace blastoff {

// How blastoff starts each record. It cannot occur inside one, where quotes are escaped.
inline constexpr std::string_view kJsonRecordStart = R"({"format":)";

struct LaterFormat : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// False if the line is not blastoff's: a program may print JSON too. Throws DamagedRecord or LaterFormat.
bool read_json_line(std::string_view line, Findings& findings);

}  // namespace blastoff
