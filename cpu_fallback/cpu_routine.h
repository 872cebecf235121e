#pragma once

#include "core/engine_api.h"

namespace blastoff {

// Makes a valid, column-major call of a standard level-3 or LAPACK routine on the CPU library's own version of it.
void call_on_cpu(const CpuFunction& function, const Call& call);

}  // namespace blastoff
