#pragma once

#include "gpu_kernels/kernel_library.h"
#include "routines/pipeline.h"

namespace blastoff {

inline constexpr const char* kDeviceFailed = "the device failed";
inline constexpr const char* kOutOfMemory = "the device is out of memory";
inline constexpr const char* kNoHostMemory = "the process is out of memory";
inline constexpr const char* kFailedVerification = "the result failed verification";
inline constexpr const char* kNoRoom = "the device memory cap is too small for one tile";

struct Execution {
  const char* stopped_because = nullptr;  // Null if the device did all that it could.
  std::string error{};                    // If it failed, how.
  bool wrote_output = false;
  Remainders remaining{};  // What the CPU must still do, in order.
  Returned returned{};
  const char* kernel = "";
  Index memory_bytes = 0;
};

// Runs a task on the device, in parts if it does not fit. Afterwards the device is idle, even if it failed.
// It throws only if the output is untouched.
Execution execute(Device& device, KernelLibrary& kernels, const Task& task);

}  // namespace blastoff
