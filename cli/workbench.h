#pragma once

#include "prepare/calibrator.h"
#include "prepare/profile_store.h"

namespace blastoff {

// The folder of the command's real file.
std::string own_folder();
// Throws if it is missing.
std::string shim_path();

// The settings that the library would have under `program`, problems and all.
Settings settings_for(const std::string& program);
// Throws if they have a problem.
void require_valid(const Settings& settings);
// The first variable that starts like ours and is none of them.
struct Misspelling {
  std::string fault;
  std::string hint;
};
std::optional<Misspelling> misspelt_variable();
void require_writable_cache(const Settings& settings);
// Waits a while for a helper or another command. Throws if the lock stays taken.
std::unique_ptr<CacheLock> lock_for_calibrating(const Settings& settings);

inline constexpr const char* kStarvedText = "other processes were using the CPUs, so the timings were thrown away";

// The engine's parts, for the commands that use them directly. There is one per process.
class Workbench {
 public:
  static Workbench& open(const std::string& program = {});

  // Why there is no device. Empty if it is open.
  std::string open_device();
  void require_device();
  // Throws if it does not load.
  const CpuLibrary& cpu_library();
  // From the named or saved profile. If there is none and the device is open, it calibrates.
  Models models_for(const Routine& routine);
  // Runs on the device's thread. Throws if the device is not usable.
  void visit_device(const std::function<void(DeviceSession&)>& visitor);

  Settings settings;
  ModelStore models;
  Offloader offloader;
  Calibrator calibrator{settings, offloader};

 private:
  explicit Workbench(const std::string& program);

  bool is_opening_ = false;  // Commands report a failure to open in their own words.
  const CpuLibrary* cpu_library_ = nullptr;
};

}  // namespace blastoff
