// Making the two parts of a profile.
#pragma once

#include "offload/offloader.h"
#include "prepare/calibrate.h"

namespace blastoff {

Runner device_runner(Offloader& offloader);

// Both are empty if no trial ran.
std::optional<CpuProfile> profile_cpu(const CpuLibrary& library, TrialTimer& timer, const Effort& effort);
// Triangular routines are timed only in the precisions given, because each has a kernel of its own to compile.
std::optional<DeviceProfile> profile_device(Offloader& offloader, TrialTimer& timer, const Effort& effort,
                                            std::vector<Precision> triangles);

// Times the routine, unless its operation has been. Returns whether there are timings of it now.
bool add_lapack_timings(std::vector<Timing>& timings, RoutineId id, const Runner& runner);

}  // namespace blastoff
