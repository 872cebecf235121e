// Routines as users name them.
#pragma once

#include <string_view>

#include "policy/rules.h"

namespace blastoff {

std::vector<std::string> routine_names();
// In any case, and also as `cblas_dgemm` or `dgemm_`. Null if there is none.
const Routine* find_routine(std::string_view name);

// These throw BadValue. A name may have shell wildcards, or lack its precision's letter.
RoutineSet routines_named(std::string_view pattern);
RoutineSet routines_of_level(std::string_view level);
RoutineSet routines_of_precision(std::string_view precision);

}  // namespace blastoff
