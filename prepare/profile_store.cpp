#include "prepare/profile_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/text.h"
#include "host/cpu_share.h"
#include "routines/trial_call.h"

namespace blastoff {
namespace {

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
CacheFile device_profile_file(const Settings& settings) {
  return {settings.cache_dir, "profile-device",
          fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}{}", processor_name(), cpu_share(settings.placement),
                      installed_gpus(), lower_case(settings.device), static_cast<int>(settings.kernel),
                      settings.verify, settings.device_memory.value_or(MemoryCap{}).amount, rank_key(settings)),
          "json"};
}

Profile load_profile(const CacheFile& file) {
  try {
    const auto text = file.load();
    return text ? parse_profile(*text, workload_of_trial) : Profile{};
  } catch (const std::runtime_error&) {
    return {};  // Calibration replaces it.
  }
}

CalibrationLock::CalibrationLock(const std::string& cache_dir) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  if (!make_cache_folder(cache_dir)) return;
  const CacheFile lock(cache_dir, "calibration", host.data(), "lock");
  file_ = open(lock.path().c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  held_ = file_ < 0 || flock(file_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

// Closing would not be enough if a forked child has the descriptor too.
CalibrationLock::~CalibrationLock() {
  if (file_ < 0) return;
  flock(file_, LOCK_UN);
  close(file_);
}

}  // namespace blastoff
