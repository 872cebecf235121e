// Records as text or JSON Lines, without the final newline. docs/log.md describes both.
#pragma once

#include <string>

#include "log/record.h"
#include "log/summary.h"
#include "policy/settings.h"

namespace blastoff {

std::string format_call(const Settings& settings, const CallRecord& record);
std::string format_warning(const Settings& settings, std::string_view message);
std::string format_summary(const Settings& settings, const Summary& summary);

}  // namespace blastoff
