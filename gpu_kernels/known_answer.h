#pragma once

#include "device/device.h"
#include "gpu_kernels/gemm_kernels.h"

namespace blastoff {

// Throws unless the kernels get a small product exactly right. A driver may build what it then runs wrongly.
void check_known_answer(const Device& device, GemmKernels& kernels);

}  // namespace blastoff
