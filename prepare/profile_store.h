// This machine's profile, in the cache. It is in two parts, because one device serves several CPU BLAS libraries
// and thread counts. Both are found without opening the device.
#pragma once

#include <memory>

#include "device/device_list.h"
#include "host/cache.h"
#include "policy/profile.h"
#include "policy/settings.h"
#include "prepare/cpu_library.h"

namespace blastoff {

CacheFile cpu_profile_file(const Settings& settings, const CpuLibrary& library, int threads);
// Everything about the machine and the settings that a device's profile holds for.
std::string device_key(const Settings& settings);
CacheFile device_profile_file(const Settings& settings);

// Empty if the file is missing or damaged.
Profile load_profile(const CacheFile& file);
Profile parse_saved_profile(const std::optional<std::string>& text);
// Saves what `change` makes of the file's profile. Returns whether it did, which it does not if another process
// keeps changing profiles for `patience_seconds`.
bool update_profile(const Settings& settings, const CacheFile& file, double patience_seconds,
                    const std::function<void(Profile&)>& change);

// Tries for that long, and may not be held even then.
std::unique_ptr<CacheLock> await_lock(const Settings& settings, std::string_view kind, double patience_seconds);
// Processes that calibrated at the same time would measure each other.
inline constexpr std::string_view kCalibrationLock = "calibration";

}  // namespace blastoff
