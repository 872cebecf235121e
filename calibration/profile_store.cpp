#include "calibration/profile_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/spare_memory.h"
#include "policy/cpu_share.h"
#include "policy/text.h"

namespace blastoff {
namespace {

// The files are all one short line.
std::string contents_of_all(const char* pattern) {
  std::multiset<std::string> lines;  // The order of `glob` follows the host's locale.
  glob_t found{};
  if (glob(pattern, GLOB_BRACE, nullptr, &found) == 0) {
    for (std::size_t i = 0; i < found.gl_pathc; ++i) {
      std::string line;
      std::getline(std::ifstream(found.gl_pathv[i]), line);
      lines.insert(line);
    }
  }
  globfree(&found);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

// A shared home serves unlike machines, and a profile that never chooses the device never sees it replaced.
std::string installed_gpus() {
  std::string text = contents_of_all("/sys/bus/pci/drivers/{nvidia,amdgpu,i915,xe}/{*:*/device,module/version}") +
                     contents_of_all("/etc/OpenCL/vendors/*.icd");
  for (const char* variable :
       {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    const char* value = secure_getenv(variable);
    text += fmt::format("{}\n", value != nullptr ? value : "");
  }
  for (const char* variable :
       {"NVIDIA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK", "POCL_DEVICES"}) {
    if (const char* value = secure_getenv(variable)) text += fmt::format("{}={}\n", variable, value);
  }
  return text;
}

// Zero until it is known. It then stays, so that routes do not change when another process saves a list.
std::atomic<Index> ranks_on_own_device{0};

CacheFile device_list_file(const Settings& settings) {
  return {settings.cache_dir, "devices", processor_name() + "\n" + installed_gpus(), "json"};
}

// All that selection looks at.
template <class Info>
auto selection_fields(Info& device) {
  return std::tie(device.platform_number, device.device_number, device.platform, device.name, device.is_cpu,
                  device.shares_host_memory, device.ieee_double, device.compute_units, device.compute_rating);
}

std::vector<DeviceInfo> own_devices_in(const std::string& list, const Settings& settings) try {
  const SpareMemory spare;
  std::vector<DeviceInfo> devices;
  for (const nlohmann::json& fields : nlohmann::json::parse(list)) {
    std::size_t index = 0;
    std::apply([&](auto&... field) { (fields.at(index++).get_to(field), ...); },
               selection_fields(devices.emplace_back()));
  }
  return select_devices(devices, settings);
} catch (const std::exception&) {
  return {};  // The list is damaged or lacks the device. Opening the device replaces it.
}

std::vector<DeviceInfo> own_saved_devices(const Settings& settings) {
  const auto list = device_list_file(settings).load();
  return list ? own_devices_in(*list, settings) : std::vector<DeviceInfo>{};
}

void note_sharing(const std::vector<DeviceInfo>& devices) {
  Index unknown = 0;
  if (!devices.empty()) ranks_on_own_device.compare_exchange_strong(unknown, devices.front().sharing_ranks);
}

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

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (line.starts_with("model name") || line.starts_with("CPU part")) {
      return std::string(trimmed(line.substr(line.find(':') + 1)));
    }
  }
  return "unknown";
}

std::vector<DeviceInfo> list_and_save_devices(const Settings& settings) {
  std::vector<DeviceInfo> devices = list_devices();
  if (!settings.placement.shares_host()) return devices;
  const SpareMemory spare;
  nlohmann::json json = nlohmann::json::array();
  for (const DeviceInfo& device : devices)
    std::apply([&](const auto&... field) { json.push_back(nlohmann::json::array({field...})); },
               selection_fields(device));
  const std::string list = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (const CacheFile file = device_list_file(settings); file.load() != list) file.store(list);
  note_sharing(own_devices_in(list, settings));
  return devices;
}

Index device_users(const Settings& settings, const Prediction& call, const std::function<void()>& open_device) {
  if (settings.shared_by) return *settings.shared_by;
  if (!settings.placement.shares_host() || call.objection(1) != nullptr) return 1;
  if (ranks_on_own_device == 0) note_sharing(own_saved_devices(settings));
  // A dry run opens nothing, so it supposes one device.
  if (ranks_on_own_device == 0 && settings.dry_run) ranks_on_own_device = settings.placement.local_ranks;
  if (ranks_on_own_device == 0) open_device();
  return ranks_on_own_device > 0 ? ranks_on_own_device.load() : settings.placement.local_ranks;
}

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
    return text ? parse_profile(*text) : Profile{};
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
