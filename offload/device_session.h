#pragma once

#include <bitset>

#include "routines/executor.h"

namespace blastoff {

using Warn = std::function<void(const std::string&)>;

// The open device and its kernels. Runs jobs on them and keeps count of failures. Used from one thread.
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
  Outcome build_kernels(const Routine& routine, Job& job);
  Outcome run(const Routine& routine, Job& job, const ForEachInput<Keeping>& keeping = {});
  bool keeps_failing() const;

 private:
  void count_failure(const Outcome& outcome);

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
