#pragma once

#include "prepare/model_store.h"
#include "prepare/profiling.h"

namespace blastoff {

// What to measure, where the profile lacks it.
struct Calibration {
  Effort effort = kQuickCalibration;
  std::vector<Precision> triangles{};  // The precisions in which triangular routines are timed on the device.
  std::vector<RoutineId> lapack{};     // As many as fit in `lapack_seconds`, in order.
  Runner lapack_on_cpu{};
  double lapack_seconds = std::numeric_limits<double>::infinity();
  bool starts_afresh = false;  // Whether what is known already is measured again.
  std::function<void(const std::string&)> on_progress = [](const std::string&) {};
};

// Opens the device, measures the machine and saves the profile, for the library and for the command. There is one
// preparer per process, and it is never destroyed.
class Preparer {
 public:
  Preparer(const Settings& settings, ModelStore& models, Offloader& offloader, Warn warn);

  // What the process knows, for a decision about that routine.
  Situation situation_for(const Routine& routine, const CpuFunction& gemm);
  // Returns what is left of the wish for after the call. `accounts` are the calling thread's.
  Wish grant(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts);
  // Opens the device, and drops a cached profile that was made with another device, driver or kernel.
  void check_profile();

  struct Result {
    Profile profile;  // It lacks a part that could not be measured, or that needed no change.
    bool is_complete = false;
    bool is_saved = true;
  };
  // The caller holds the CalibrationLock, and the library is the store's.
  Result calibrate(const CpuLibrary& library, const Calibration& wanted);

 private:
  void measure(Wish wish, const Routine& routine, const CpuTarget& cpu, Accounts& accounts);
  std::optional<bool> calibrate_if_alone(const CpuFunction& gemm, const Calibration& wanted);
  std::optional<DeviceProfile> known_device_profile(const Models& known);

  const Settings& settings_;
  ModelStore& models_;
  Offloader& offloader_;
  Warn warn_;
  // std::optional is not sure to be lock-free.
  static constexpr int kUnknown = -1;
  std::atomic<Index> sharing_ranks_{kUnknown};
  std::atomic<int> can_save_profile_{kUnknown};
  std::atomic<bool> profile_is_checked_{false};
  std::atomic<pid_t> calibrating_process_{0};  // A forked child has none of its parent's other threads.
  std::atomic<bool> calibration_has_failed_{false};
  std::array<std::atomic<bool>, kSignatures.size()> timing_has_failed_{};  // By operation.
};

}  // namespace blastoff
