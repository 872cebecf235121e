// CPU versions of the routines that a BLAS, OpenBLAS included, may lack.
#pragma once

#include <optional>

#include "core/engine_api.h"

namespace blastoff {

// Returns a bad argument, if there is one, having written nothing.
std::optional<Parameter> run_built_in(const Call& call, const CpuFunction& gemm, Returned& returned);

}  // namespace blastoff
