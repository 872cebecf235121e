#pragma once

#include "core/engine_api.h"
#include "core/update.h"

namespace blastoff {

// Runs an update, or a block of one, on the CPU BLAS's GEMM of the same precision.
void run_on_cpu(const CpuFunction& gemm, const Update& update);

}  // namespace blastoff
