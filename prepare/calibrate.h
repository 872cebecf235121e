#pragma once

#include "policy/profile.h"
#include "prepare/trial_timer.h"

namespace blastoff {

struct Effort {
  double seconds;  // For each route.
  Index array_bytes;
  Index largest_resident_size;  // The kernel alone is timed up to this size.
  int rounds;                   // A round has a few dozen trials.
  int passes;                   // Over them all. They lie apart in time, so that a busy moment spoils only one.
};

inline constexpr Effort kQuickCalibration{0.75, Index{24} << 20, 2048, 12, 2};
inline constexpr Effort kFullCalibration{8, Index{256} << 20, 8192, 30, 4};

// Times seeded random calls of all shapes, as large as the time allows. Routines whose workload `wanted` rejects
// are left out, as are those that the runner cannot do.
std::vector<Timing> time_trials(TrialTimer& timer, const Runner& runner, const Effort& effort,
                                const std::function<bool(const Workload&)>& wanted);

inline constexpr double kLapackCalibrationSeconds = 0.4;  // For one routine on one route.

// Times one LAPACK routine at growing sizes, as its descriptor says. Empty if it cannot.
std::vector<Timing> time_lapack_trials(RoutineId id, const Runner& runner);

}  // namespace blastoff
