#include "device/device_list.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <glob.h>

#include <atomic>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text.h"
#include "host/cache.h"
#include "host/environment_guard.h"
#include "host/spare_memory.h"

namespace blastoff {
namespace {

// The files are all one short line.
std::multiset<std::string> lines_of_all(const char* pattern) {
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
  return lines;
}

std::string contents_of_all(const char* pattern) {
  return fmt::format("{}\n", fmt::join(lines_of_all(pattern), "\n"));
}

std::atomic<Index> known_sharing_ranks{0};  // Zero until it is known.

CacheFile device_list_file(const Settings& settings) {
  return {settings.cache_dir, "devices", processor_name() + "\n" + installed_gpus(), "json"};
}

// All that selection looks at.
template <class Info>
auto selection_fields(Info& device) {
  return std::tie(device.platform_number, device.device_number, device.platform, device.name, device.is_cpu,
                  device.shares_host_memory, device.ieee_double, device.compute_units, device.compute_rating,
                  device.ieee_single);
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

void note_sharing(const std::vector<DeviceInfo>& devices) {
  Index unknown = 0;
  if (!devices.empty()) known_sharing_ranks.compare_exchange_strong(unknown, devices.front().sharing_ranks);
}

void save(const std::vector<DeviceInfo>& devices, const Settings& settings) {
  const SpareMemory spare;
  nlohmann::json json = nlohmann::json::array();
  for (const DeviceInfo& device : devices)
    std::apply([&](const auto&... field) { json.push_back(nlohmann::json::array({field...})); },
               selection_fields(device));
  const std::string list = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (const CacheFile file = device_list_file(settings); file.load() != list) file.store(list);
  note_sharing(own_devices_in(list, settings));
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

std::string driver_load_errors() {
  const EnvironmentGuard guard;
  const char* folder = secure_getenv("OCL_ICD_VENDORS");
  const std::string files =
      fmt::format("{}/*.icd", folder != nullptr && *folder != '\0' ? folder : "/etc/OpenCL/vendors");
  std::vector<std::string> errors;
  for (const std::string& line : lines_of_all(files.c_str())) {
    // A driver that loads stays, since few can be unloaded safely.
    if (dlopen(std::string(trimmed(line)).c_str(), RTLD_LAZY) == nullptr)
      errors.push_back(fmt::format("a registered driver does not load: {}", dlerror()));
  }
  return fmt::format("{}", fmt::join(errors, "; "));
}

std::vector<DeviceInfo> choose_own_devices(const Settings& settings) {
  const std::vector<DeviceInfo> devices = list_devices();
  if (settings.placement.shares_host()) save(devices, settings);
  try {
    return select_devices(devices, settings);
  } catch (const std::runtime_error& error) {
    const std::string errors = driver_load_errors();
    if (errors.empty()) throw;
    throw std::runtime_error(fmt::format("{}; {}", error.what(), errors));
  }
}

std::vector<DeviceInfo> own_saved_devices(const Settings& settings) {
  const auto list = device_list_file(settings).load();
  return list ? own_devices_in(*list, settings) : std::vector<DeviceInfo>{};
}

std::optional<Index> ranks_on_own_device(const Settings& settings) {
  if (known_sharing_ranks == 0) note_sharing(own_saved_devices(settings));
  return known_sharing_ranks > 0 ? std::optional(known_sharing_ranks.load()) : std::nullopt;
}

}  // namespace blastoff
