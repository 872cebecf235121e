#pragma once

#include "policy/setting_table.h"

namespace blastoff {

// Applies the text of `settings.policy_file`, and returns what it says about routes. Rules for other programs are
// left out. Throws at the first fault, with the file, line and cause.
RouteSettings read_policy(std::string_view text, const Surroundings& surroundings, Settings& settings);

}  // namespace blastoff
