#pragma once

#include <string>
#include <vector>

#include "core/routine.h"

namespace blastoff {

// A call without its data: what calibration times, a profile stores and `blastoff explain` asks about. It has
// no padding, unit increments and alpha = 1.
struct Trial {
  RoutineId routine{};
  std::vector<Index> sizes;  // In the order of the routine's parameters.
  std::string flags{};       // Fortran's letters, in the same order. Missing flags take their first value.
  bool accumulates = false;  // Whether beta is 1 or 0.
  bool is_row_major = false;
};

inline std::vector<Parameter> parameters_of_kind(const Routine& routine, Kind kind) {
  std::vector<Parameter> found;
  for (const Parameter& parameter : routine.signature().parameters) {
    if (parameter.kind == kind) found.push_back(parameter);
  }
  return found;
}

}  // namespace blastoff
