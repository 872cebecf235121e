#include "prepare/profile_store.h"

#include <fmt/format.h>

#include "core/text.h"
#include "host/cpu_share.h"
#include "host/stopwatch.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

// A device that was seen to be slow gets no more such calls, and so cannot show that it was only busy.
constexpr double kDeviceMemorySeconds = 7 * 24 * 3600;

// Ranks with like devices and like shares of them have one profile between them.
std::string rank_key(const Settings& settings) {
  if (!settings.placement.shares_host()) return {};
  std::string key = "\nrank";
  for (const DeviceInfo& device : own_saved_devices(settings))
    key +=
        fmt::format("\n{}\n{}\n{}\n{}", device.platform, device.name, device.compute_units, device.sharing_ranks);
  return key;
}

}  // namespace

CacheFile cpu_profile_file(const Settings& settings, const CpuLibrary& library, int threads) {
  const int cpus = std::min(threads, process_cpu_count());
  return {settings.cache_dir, "profile-cpu",
          fmt::format("{}\n{}\n{}\n{}", processor_name(), library.name(), threads, cpus), "json"};
}

// The CPUs do the device's copying.
std::string device_key(const Settings& settings) {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}{}", processor_name(), cpu_share(settings.placement),
                     installed_gpus(), lower_case(settings.device), static_cast<int>(settings.kernel),
                     settings.verify, settings.device_memory.value_or(MemoryCap{}).amount, rank_key(settings));
}

CacheFile device_profile_file(const Settings& settings) {
  return {settings.cache_dir, "profile-device", device_key(settings), "json"};
}

Profile load_profile(const CacheFile& file) { return parse_saved_profile(file.load()); }

Profile parse_saved_profile(const std::optional<std::string>& text) try {
  Profile profile = text ? parse_profile(*text, workload_of_trial) : Profile{};
  if (profile.device && unix_seconds() - profile.device->observed_at > kDeviceMemorySeconds)
    profile.device->observed.clear();
  return profile;
} catch (const std::runtime_error&) {
  return {};  // Calibration replaces it.
}

bool update_profile(const Settings& settings, const CacheFile& file, double patience_seconds,
                    const std::function<void(Profile&)>& change) {
  const std::unique_ptr<CacheLock> lock = await_lock(settings, "update", patience_seconds);
  if (!lock->is_held()) return false;
  Profile profile = load_profile(file);
  change(profile);
  return (profile.cpu || profile.device) && file.store(format_profile(profile));
}

std::unique_ptr<CacheLock> await_lock(const Settings& settings, std::string_view kind, double patience_seconds) {
  for (const Stopwatch waited;; pause_for(0.005)) {
    auto lock = std::make_unique<CacheLock>(settings.cache_dir, kind);
    if (lock->is_held() || waited.seconds() >= patience_seconds) return lock;
  }
}

}  // namespace blastoff
