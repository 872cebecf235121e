// A call that the user asks about, and the route that it would take.
#pragma once

#include "cli/workbench.h"

namespace blastoff {

// Such as 2048 or 4096x4096x64.
std::vector<Index> parse_sizes(const std::string& text);

// One size stands for them all. Throws, with a message for the user, unless the call is valid.
Trial trial_named(const std::string& name, std::vector<Index> sizes, const std::string& flags);
std::string describe(const Trial& trial);

// As the library decides it once the device is open. It makes the settings those of a dry run.
Decision decide_for(const Trial& trial, Settings& settings, const Models& models);

}  // namespace blastoff
