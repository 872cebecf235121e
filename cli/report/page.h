#pragma once

#include "log/read/findings.h"
#include "report/scatter.h"

namespace blastoff {

inline constexpr std::string_view kPageStart = "<!doctype html>";

// One HTML file that needs nothing else.
std::string page_html(const Findings& findings, const Scatters& scatters, const std::vector<std::string>& logs);

}  // namespace blastoff
