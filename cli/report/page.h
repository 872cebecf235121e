#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/findings.h"

namespace blastoff {

inline constexpr std::string_view kPageStart = "<!doctype html>";

// One HTML file that needs nothing else.
std::string page_html(const Findings& findings, const std::vector<std::string>& logs);

}  // namespace blastoff
