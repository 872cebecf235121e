#pragma once

#include "gpu_kernels/kernel_library.h"
#include "log/record.h"
#include "routines/job.h"
#include "routines/pipeline.h"

namespace blastoff {

inline constexpr const char* kNoHostMemory = "the process is out of memory";
inline constexpr const char* kNoRoom = "the device memory cap is too small for one tile";

// Why a device did not do all of a job.
enum class Stop { never, declined, cap_too_small, wrong_result, device_failed };

// What became of a job on the devices.
struct Outcome {
  Stop stop = Stop::never;
  const char* reason = nullptr;  // The same, for the log.
  std::string error{};           // How the device failed.
  bool wrote_output = false;
  Returned returned{};
  DeviceUse use{};
  ForEachInput<Inspection> inspections{};
  double start_up_seconds = 0;  // The call's wait for the device to open and its kernels to be built.

  static Outcome declined(const char* reason) { return {Stop::declined, reason}; }
  static Outcome after(const std::exception& error);
  bool is_complete() const { return stop == Stop::never; }
};

// Takes one job through one device, and deals with whatever goes wrong.
class Executor {
 public:
  Executor(Device& device, KernelLibrary& kernels)
      : kernels_(kernels), conditions_{device, device.limits, kernels.settings().verify} {}

  // Afterwards the device is idle, even if it failed.
  Outcome run(Job& job, const ForEachInput<Keeping>& keeping) noexcept;

  // The rest is for the job.
  KernelLibrary& kernels() { return kernels_; }
  const Conditions& conditions() const { return conditions_; }
  void note_kernel(const char* name) { outcome_.use.kernel = name; }
  // Returns whether the pipeline ran to its end. If the device only ran out of memory, the job goes on with lower
  // limits.
  bool stream(Pipeline& pipeline, const KernelsUsed& used = {});
  // For work that does not fit the limits.
  void stop_for_room(Stop stop, const char* reason);

 private:
  void hold_inputs(const Demand& demand, const ForEachInput<Keeping>& keeping);
  std::exception_ptr cancel() noexcept;
  void judge(const std::exception_ptr& failure, const KernelsUsed& used);
  void stop_with(Outcome cause) noexcept;

  KernelLibrary& kernels_;
  Conditions conditions_;
  bool has_evicted_ = false;               // The last failure freed kept operands.
  std::optional<cl::Error> memory_error_;  // The last error that lowered the limits.
  Outcome outcome_;
};

}  // namespace blastoff
