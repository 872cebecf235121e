// The boundary between the shim and the engine. No exception crosses it.
#pragma once

#include <atomic>
#include <limits>

#include "core/call.h"
#include "core/strided_copy.h"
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

// Where a call leads on the CPU.
struct CpuTarget {
  CpuFunction routine;  // Null if a built-in routine is used.
  CpuFunction
      gemm;  // For calls that the cost model may decide. It finishes a call that a device has written in part.

  bool has_wide_integers() const { return (routine.address != nullptr ? routine : gemm).wide_integers; }
};

struct Request {
  Call call;
  const char* symbol = nullptr;
  CpuTarget cpu;
  // Whether the thread is still short of kEarlyWork. Such calls count for nothing towards start-up, so that routes
  // are the same whether or not the engine was there to see them.
  bool is_early = false;
};

// If the call is not done, its output is untouched and the shim forwards it.
struct Reply {
  bool done = false;
  Returned returned{};
  bool wants_no_more_calls = false;  // There is no device to be had, and no log to keep.
  bool wants_report = false;         // Whether the shim is to call `forwarded`.
  // What the engine will need then. It is kept on the caller's stack, because the call may never return.
  std::array<std::byte, 80> note{};
};

// A long strided call of Fortran's ?copy, whose integers all fit 32 bits.
struct CopyRequest {
  StridedCopy copy;
  const CpuTarget& cpu;

  // A BLAS with narrow integers reads the low halves.
  void forward() const {
    using Function = void(const Index*, const std::byte*, const Index*, std::byte*, const Index*);
    reinterpret_cast<Function*>(cpu.routine.address)(&copy.n, copy.x, &copy.incx, copy.y, &copy.incy);
  }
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
  Reply (*offer)(const Request& request);
  void (*forwarded)(const Request& request, const Reply& reply);
  // Does the copy, by one route or the other. Returns false if such copies may not use threads at present.
  bool (*copy)(const CopyRequest& request);
  void (*warn)(const char* message);
  // Before any exit handler.
  void (*main_thread_exits)();
  void (*exits_without_a_call)();
  // The main thread has called pthread_exit, and other threads may go on.
  void (*main_thread_left)();
};

// The engine's only export. It takes the absolute folder of the libraries, and is null if it could not start.
// The flag is set once the program has opened an OpenCL loader by name.
using EngineEntry = const EngineApi*(const char* folder, const std::atomic<bool>* program_opened_opencl);
inline constexpr const char* kEngineEntryName = "blastoff_engine_api";

}  // namespace blastoff
