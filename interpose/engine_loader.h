#pragma once

#include "core/engine_api.h"

namespace blastoff {

// OpenCL may write to the program's memory where write tracking cannot see it.
inline constinit std::atomic<bool> program_opened_opencl{false};

// Loads the engine at the first call. Null, after one warning, if that fails.
const EngineApi* engine();

const EngineApi* engine_if_loaded();

// Empty if the user has chosen none.
const char* chosen_cpu_blas();

// The least work of a call that the engine wants to see. Loads it only if the user has set something.
Gate engine_gate(RoutineId routine);

// Goes to the log, or to stderr if there is no engine.
[[gnu::format(printf, 1, 2)]] void warn(const char* format, ...);

}  // namespace blastoff
