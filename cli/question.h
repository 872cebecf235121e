// A call that the user asks about, and the route that it would take.
#pragma once

#include "cli/workbench.h"

namespace blastoff {

// Such as 2048 or 4096x4096x64.
std::vector<Index> parse_sizes(const std::string& text);

// One size stands for them all. Throws, with a message for the user, unless the call is valid.
Trial trial_named(const std::string& name, std::vector<Index> sizes, const std::string& flags);
std::string describe(const Trial& trial);

// Its arrays are not real.
Job job_of(const Trial& trial);

// Once the device is open.
Ruling settled_route(const Trial& trial, const Settings& settings, const Prediction& prediction);

}  // namespace blastoff
