#pragma once

#include <list>
#include <map>

#include "policy/cost_model.h"
#include "prepare/profiling.h"

namespace blastoff {

// The cost models of this process: from the profile that the user named, from the cache, or from calibrating. Safe
// for threads and across fork. There is one per process, and it is never destroyed.
class Models {
 public:
  // Unless both parts have been measured, both are assumed. Beside a slow device an assumed CPU would always win,
  // and never be measured.
  struct Pair {
    const CpuModel* cpu = nullptr;
    const DeviceModel* device = nullptr;
    int threads = 1;
    bool shares_calls = false;

    bool is_measured() const { return cpu != nullptr && device != nullptr; }
    Prediction predict(const Job& job) const;  // Zero for a call that no device could take.
    double start_up_seconds() const;
  };

  // A profile that cannot be read is added to the settings' problems.
  Models(Settings& settings, const std::string& own_folder);

  // For the library that holds this GEMM, which may be null, with the threads that it has now.
  Pair find(const CpuFunction& gemm);

  enum class Calibration { done, not_now, impossible };
  // Measures and saves whichever parts are missing. `precision` is the one that the program is using.
  Calibration calibrate(const CpuFunction& gemm, Precision precision, Offloader& offloader);
  // Adds the timings of one LAPACK routine to both parts, which must be there. `on_cpu` is that routine.
  Calibration calibrate_lapack(const CpuFunction& gemm, RoutineId id, const CpuFunction& on_cpu,
                               Offloader& offloader);
  // Drops a cached part that was made with another device, driver or kernel than the one that is open. Returns
  // whether it looked, which it does once.
  bool check_device(Offloader& offloader);

 private:
  void read_named_profile(Settings& settings, const std::string& own_folder);
  const CpuLibrary& library_of(const CpuFunction& gemm);
  void adopt(const CpuLibrary& library, int threads, const Profile& profile);
  Calibration if_alone(const std::function<Calibration()>& calibration);
  bool calibrate_device(Precision precision, Offloader& offloader, TrialTimer& timer);

  const Settings& settings_;
  Pair named_;
  std::atomic<const DeviceModel*> device_{nullptr};
  std::atomic<bool> device_is_checked_{false};
  std::atomic<bool> calibrating_{false};
  // Held only to look up and insert: never while the dynamic linker or a file is used.
  std::mutex mutex_;
  bool device_was_sought_ = false;
  std::map<void*, const CpuLibrary*> by_gemm_;
  std::map<std::string, CpuLibrary> libraries_;
  std::map<std::pair<const CpuLibrary*, int>, const CpuModel*> cpu_;
  // Another thread may still be using one that was replaced.
  std::list<CpuModel> cpus_;
  std::list<DeviceModel> devices_;
};

}  // namespace blastoff
