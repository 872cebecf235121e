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

// The CPUs that a measurement keeps busy: the device's copying threads, or the CPU BLAS's threads if they are more.
int cpus_for_measuring(const Settings& settings, int blas_threads);
// Whether some calls of the routine are thin, and so need gemv's kernels.
bool has_thin_calls(const Routine& routine);

// Compiles, measures and saves the profile in this process, which may be the helper, the command or a program.
class Calibrator {
 public:
  Calibrator(const Settings& settings, Offloader& offloader) : settings_(settings), offloader_(offloader) {}

  // Returns whether the device ran the routine.
  bool compile(const Routine& routine);
  // Saves that the routines have been compiled. Until the device is calibrated, it also saves the speeds of their
  // kernels and of the link, which busy CPUs do not change. Returns whether that was written.
  bool save_compiled(const std::vector<RoutineId>& routines);

  struct Result {
    Profile profile;  // It lacks a part that could not be measured, or that needed no change.
    bool is_complete = false;
    bool is_saved = true;
    bool was_starved = false;  // Other processes took the CPUs, so some timings were thrown away.
  };
  // The caller holds the calibration lock. Without a library, only the device is measured. `known` stands in for
  // parts that could not be saved.
  Result calibrate(const CpuLibrary* library, const Calibration& wanted, const Models& known = {});

 private:
  bool calibrate_device(const Calibration& wanted, TrialTimer& timer, Result& result);
  bool calibrate_cpu(const CpuLibrary& library, const Calibration& wanted, TrialTimer& timer, Result& result);
  void time_lapack(const CpuLibrary& library, const Calibration& wanted, Result& result);
  int cpus_for_copying() const;
  // These keep what programs have added since the part was read, unless `replaces`.
  bool save(DeviceProfile& device, bool replaces);
  bool save(const CpuLibrary& library, CpuProfile& cpu, bool replaces);

  const Settings& settings_;
  Offloader& offloader_;
};

}  // namespace blastoff
