#pragma once

#include "policy/cost_model.h"

namespace blastoff {

// Like `predict`, when a call may be split over the device, its partners and the CPU. A worker gets a share only if
// that is predicted to be clearly faster.
Prediction predict_shared(const CpuModel& cpu, const DeviceModel& device, const Demand& demand);

}  // namespace blastoff
