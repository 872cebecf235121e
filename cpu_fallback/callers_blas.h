// Finds what a caller would have reached without blastoff. A function that was not found has a null address.
#pragma once

#include "core/engine_api.h"

namespace blastoff {

// The function stays loaded as long as the code at `caller`.
CpuFunction find_for_caller(Symbol symbol, const void* caller);

// The GEMM that goes with `routine`: its library's own, or else the one that its library calls.
CpuFunction find_gemm_for(const CpuFunction& routine, Symbol gemm);

}  // namespace blastoff
