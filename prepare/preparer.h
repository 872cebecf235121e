#pragma once

#include "prepare/backlog.h"
#include "prepare/calibrator.h"

namespace blastoff {

// Gets a process what its calls lack: kernels, a profile and an open device. The helper does the slow parts, unless
// the settings say to wait or there can be no helper. There is one preparer per process, and it is never destroyed.
class Preparer {
 public:
  // `report` is told of each change to the profile.
  Preparer(const Settings& settings, ModelStore& models, Offloader& offloader, const std::string& own_folder,
           Warn warn, Warn report);

  // What the process knows, for a decision about a routine that needs the kernels of `kernels`.
  Situation situation_for(const Routine& routine, const Routine& kernels, const CpuFunction& gemm);
  // It waits. `accounts` are the calling thread's.
  void grant(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts);
  Backlog& backlog() { return backlog_; }

  // For a call that is to be offloaded. Each returns why it cannot be yet, or null. The first waits for whatever it
  // takes, compiling included.
  const char* await_kernels(const Routine& routine);
  const char* await_briefly(const Routine& routine, double seconds);
  // Drops a cached profile that was made with another device, driver or kernel than the open one.
  void check_profile();

 private:
  bool waits_to_prepare() const { return settings_.start_up == StartUp::ignore || backlog_.is_overdue(); }
  const char* lacks_kernels(const Routine& routine, const DeviceModel* device) const;
  void refresh();
  void measure(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts);
  std::optional<Calibrator::Result> calibrate_if_alone(const CpuFunction& gemm, const Calibration& wanted);

  // What is known of a representative's kernels, beyond the profile's word.
  enum class Kernels : std::uint8_t { unknown, missing, compile_here, unusable };
  std::atomic<Kernels>& kernels_of(const Routine& routine) {
    return kernels_[index_of(representative_of(routine))];
  }

  const Settings& settings_;
  ModelStore& models_;
  Offloader& offloader_;
  Warn warn_;
  Warn report_;
  HelperLink helper_;
  Backlog backlog_;
  std::array<std::atomic<Kernels>, kRoutines.size()> kernels_{};
  std::atomic<Index> sharing_ranks_{0};  // Zero until they have been counted.
  std::atomic<bool> profile_is_checked_{false};
  std::atomic<pid_t> calibrating_process_{0};  // A forked child has none of its parent's other threads.
  std::atomic<bool> calibration_has_failed_{false};
  std::array<std::atomic<bool>, kSignatures.size()> timing_has_failed_{};  // By operation.
};

}  // namespace blastoff
