// CPU versions of the routines that a BLAS, OpenBLAS included, may lack.
#pragma once

#include <optional>

#include "core/engine_api.h"

namespace blastoff {

bool is_built_in(RoutineId id);

// Whether ours is used even if the CPU BLAS has the routine.
bool is_always_built_in(RoutineId id);

// Returns a bad argument, if there is one, having written nothing.
std::optional<Parameter> run_built_in(const Call& call, const CpuFunction& gemm, Returned& returned);

}  // namespace blastoff
