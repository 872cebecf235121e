#pragma once

#include <functional>
#include <optional>

#include "device/device.h"
#include "gpu_kernels/gemm_kernels.h"

namespace blastoff {

// The fastest variant that builds on the device and passes the known-answer check. `report` hears of the first
// that does not. Empty if none is left.
std::optional<GemmKernels> load_kernels(const Device& device, Precision precision, const Settings& settings,
                                        const std::function<void(const std::string&)>& report);

}  // namespace blastoff
