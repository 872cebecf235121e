#pragma once

#include <string>

#include "device/discovery.h"

namespace blastoff {

// It is no std::exception, since it says nothing against the kernel or the device.
struct NotCompiled {};

// Builds a program, or loads the binary that an earlier process left in `cache_dir`. A cache that is unset,
// unwritable or damaged only costs the build.
cl::Program build_cached(const cl::Context& context, const DeviceInfo& device, const std::string& source,
                         const std::string& options, const std::string& cache_dir, bool may_compile);

}  // namespace blastoff
