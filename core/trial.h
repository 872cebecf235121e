#pragma once

#include <string>
#include <vector>

#include "core/call.h"

namespace blastoff {

// A call that no program made: what calibration times and `blastoff explain` asks about. It is column-major, with
// no padding, unit increments and alpha = 1.
struct Trial {
  RoutineId routine{};
  std::vector<Index> sizes;  // In the order of `size_parameters`.
  std::string flags{};  // Fortran's letters, in the order of the arguments. Missing ones take their first value.
  bool accumulates = false;  // Whether beta is 1 or 0.

  // A routine that works in place uses `output` for that operand, but LAPACK's A is always `first`.
  Call call(const std::byte* first = nullptr, const std::byte* other = nullptr, std::byte* output = nullptr) const;
};

std::vector<Parameter> size_parameters(const Routine& routine);
std::vector<Parameter> flag_parameters(const Routine& routine);

}  // namespace blastoff
