// What the plots need to know of the product's routines.
#pragma once

#include "log/record.h"

namespace blastoff {

// The multiply-adds of a call with these sizes and default flags, for a log that lacks them. Zero if a size is
// negative. Empty if the routine is unknown, or a size is missing or absurd.
std::optional<double> work_of_sizes(std::string_view routine, const SizeList& sizes);

// The work of a square call grows as N to this power: 1, 2 or 3.
int work_exponent(std::string_view routine);

}  // namespace blastoff
