// The boundary between the shim and the engine. No exception crosses it.
#pragma once

#include "core/call.h"
#include "core/symbol.h"

namespace blastoff {

// A routine of the CPU BLAS.
struct CpuFunction {
  void* address = nullptr;
  Convention convention = Convention::cblas;
  bool wide_integers = false;
};

struct Request {
  Call call;
  const char* symbol = nullptr;
  CpuFunction gemm;  // For level 3. It finishes the call if the device fails after writing part of the output.
};

// If the call is not done, its output is untouched and the shim forwards it.
struct Verdict {
  bool done = false;
  const char* reason = nullptr;  // Lives as long as the process.
  double start_time = 0;
  Returned returned{};
};

struct EngineApi {
  // Calls with less work than this need not be offered.
  double (*gate)(RoutineId routine);
  Verdict (*offer)(const Request& request);
  void (*forwarded)(const Request& request, const Verdict& verdict);
  void (*warn)(const char* message);
};

// The engine's only export. Null if it could not start.
using EngineEntry = const EngineApi*();
inline constexpr const char* kEngineEntryName = "blastoff_engine_api";

}  // namespace blastoff
