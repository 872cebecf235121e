// This machine's profile, in the cache. It is in two parts, because one device serves several CPU BLAS libraries
// and thread counts. Both are found without opening the device.
#pragma once

#include "device/device_list.h"
#include "host/cache.h"
#include "policy/profile.h"
#include "policy/settings.h"
#include "prepare/cpu_library.h"

namespace blastoff {

CacheFile cpu_profile_file(const Settings& settings, const CpuLibrary& library, int threads);
CacheFile device_profile_file(const Settings& settings);

// Empty if the file is missing or damaged.
Profile load_profile(const CacheFile& file);

// Processes that calibrated at the same time would measure each other.
class CalibrationLock {
 public:
  // Never waits. Without a usable cache there is nothing to share, and the lock counts as held.
  explicit CalibrationLock(const std::string& cache_dir);
  CalibrationLock(const CalibrationLock&) = delete;
  CalibrationLock& operator=(const CalibrationLock&) = delete;
  ~CalibrationLock();

  bool is_held() const { return held_; }

 private:
  int file_ = -1;
  bool held_ = true;
};

}  // namespace blastoff
