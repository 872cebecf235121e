// Runs level-3 work, or any block of it, with nothing but the CPU BLAS's GEMM of the same precision.
#pragma once

#include "core/engine_api.h"
#include "core/update.h"

namespace blastoff {

void run_on_cpu(const CpuFunction& gemm, const Update& update);
void run_on_cpu(const CpuFunction& gemm, const Solve& solve);
void run_on_cpu(const CpuFunction& gemm, const Batch& batch);
void run_on_cpu(const CpuFunction& gemm, const Batches& batches);

}  // namespace blastoff
