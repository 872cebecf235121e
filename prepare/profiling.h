// Making the two parts of a profile.
#pragma once

#include "offload/offloader.h"
#include "prepare/calibrate.h"

namespace blastoff {

Runner device_runner(Offloader& offloader);

// Empty if no trial ran.
std::optional<CpuProfile> profile_cpu(const CpuLibrary& library, TrialTimer& timer, const Effort& effort);

// What is known of the device without any kernel. Empty if it is unusable.
std::optional<DeviceProfile> sketch_device(Offloader& offloader, int cpus_for_copying);
void add_kernel_speed(Offloader& offloader, DeviceProfile& profile, Precision precision, const Effort& effort);
// The sketch, with the speeds of the GEMM kernels on every device.
std::optional<DeviceProfile> profile_kernels(Offloader& offloader, int cpus_for_copying, const Effort& effort);
// Each precision has a kernel of its own for triangles. Returns those that the device has in place of the wanted.
std::vector<Precision> compile_triangles(Offloader& offloader, TrialTimer& timer, DeviceProfile& profile,
                                         std::vector<Precision> wanted);
std::vector<Timing> time_device(Offloader& offloader, TrialTimer& timer, const Effort& effort,
                                const DeviceProfile& profile, const std::vector<Precision>& triangles);

// Times the routine, unless its operation has been. Returns whether there are timings of it now.
bool add_lapack_timings(std::vector<Timing>& timings, RoutineId id, const Runner& runner);

}  // namespace blastoff
