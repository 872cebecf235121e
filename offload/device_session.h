#pragma once

#include <bitset>

#include "log/record.h"
#include "routines/executor.h"

namespace blastoff {

using Warn = std::function<void(const std::string&)>;

struct Outcome {
  Execution execution{};
  DeviceUse use{};
  double start_up_seconds = 0;  // That the call waited for the device to open and its kernels to be built.

  static Outcome declined(const char* reason) { return {{.stopped_because = reason}}; }
  bool is_complete() const { return execution.stopped_because == nullptr; }

  // For one part of a call, before it runs. Once another part is written, there may be no memory to note the task.
  static Outcome all_left(const Task& part) { return {{.stopped_because = kNoHostMemory, .remaining = {{part}}}}; }
  // Takes the result of running that part. If nothing was written, all of the part is still left.
  void update(Outcome result) {
    if (!result.execution.wrote_output) result.execution.remaining.swap(execution.remaining);
    *this = std::move(result);
  }
};

// The open device and its kernels. Runs tasks on them and keeps count of failures. Used from one thread.
class DeviceSession {
 public:
  DeviceSession(const DeviceInfo& chosen, const Settings& settings, Warn warn, Device* beside = nullptr);

  Device& device() { return device_; }
  KernelLibrary& kernels() { return *kernels_; }
  // After the saved tuning has changed.
  void forget_kernels();
  // Everything that a profile of the device holds for.
  const std::string& identity() const { return identity_; }

  // Whether the routine has yet to run. Its first call may start the driver's compiler.
  bool is_new(const Routine& routine) const { return !has_run_[index_of(routine.id)]; }
  void note_run(const Routine& routine) { has_run_[index_of(routine.id)] = true; }
  // Returns why the device could not, or null.
  const char* build_kernels(const Routine& routine);
  Outcome run(const Routine& routine, const Task& task);

  bool keeps_failing() const;

 private:
  Outcome run_and_measure(const Task& task);
  void count_failure(const std::string& error);

  const Settings& settings_;
  Warn warn_;
  Device device_;
  std::optional<KernelLibrary> kernels_;
  std::string identity_;
  std::bitset<kRoutines.size()> has_run_;
  int failures_in_a_row_ = 0;
  bool has_warned_ = false;
};

}  // namespace blastoff
