// The boundary between the shim and the engine. No exception crosses it.
#pragma once

#include <limits>

#include "core/call.h"
#include "core/symbol.h"

namespace blastoff {

// A routine of the CPU BLAS.
struct CpuFunction {
  void* address = nullptr;
  Convention convention = Convention::cblas;
  bool wide_integers = false;
  bool is_width_known = true;  // If not, the shim only forwards to the function, and the engine never sees it.

  bool has_width(bool wide) const { return is_width_known && wide_integers == wide; }
};

// Loading the engine takes a few milliseconds. With no settings, the shim waits until a thread has done this much.
inline constexpr double kEarlyWork = gemm_work(1024, 1024, 1024);

struct Request {
  Call call;
  const char* symbol = nullptr;
  CpuFunction routine;  // Where the call is forwarded.
  // For level 3 and LAPACK. It finishes the call if the device fails after writing part of the output.
  CpuFunction gemm;
  // Whether the thread is still short of kEarlyWork. Such calls count for nothing towards start-up, so that routes
  // are the same whether or not the engine was there to see them.
  bool is_early = false;
};

// What the engine expected of a call, for its log.
struct Forecast {
  double work = 0;
  double cpu_seconds = 0;
  double gpu_seconds = 0;
  bool is_measured = false;    // Whether the profile behind it is.
  bool would_offload = false;  // In a dry run.
  double start_up_seconds = 0;
};

// What the engine must do once a call has run on the CPU.
struct FollowUp {
  bool continue_start_up = false;
  bool calibrate = false;

  bool any() const { return continue_start_up || calibrate; }
};

// If the call is not done, its output is untouched and the shim forwards it.
struct Verdict {
  bool done = false;
  Returned returned{};
  bool wants_no_more_calls = false;  // There is no device to be had, and no log to keep.
  bool wants_report = false;         // Through `forwarded`. The rest is the engine's note to itself.
  FollowUp follow_up{};
  const char* reason = nullptr;  // Lives as long as the process.
  double start_time = 0;
  Forecast forecast{};
};

struct Gate {
  double offered;  // Calls with less work need not be.
  double counted;  // Towards kEarlyWork. Unlike the other, this does not depend on the log.
};
inline constexpr Gate kClosedGate{std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};

struct EngineApi {
  Gate (*gate)(RoutineId routine);
  // The library that the user chose. Empty if none.
  const char* (*cpu_blas)();
  Verdict (*offer)(const Request& request);
  void (*forwarded)(const Request& request, const Verdict& verdict);
  void (*warn)(const char* message);
  // Before any exit handler.
  void (*main_thread_exits)();
  void (*exits_without_a_call)();
  // Through pthread_exit, while other threads may go on.
  void (*main_thread_left)();
};

// The engine's only export. It takes the absolute folder of the libraries, and is null if it could not start.
using EngineEntry = const EngineApi*(const char* folder);
inline constexpr const char* kEngineEntryName = "blastoff_engine_api";

}  // namespace blastoff
