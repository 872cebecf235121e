#include "device/discovery.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>
#include <tuple>

#include "core/text.h"
#include "host/environment_guard.h"

namespace blastoff {
namespace {

bool is_ieee(cl_device_fp_config config) {
  constexpr cl_device_fp_config kRequired = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  return (config & kRequired) == kRequired;
}

DeviceInfo inspect(const cl::Platform& platform, const cl::Device& device) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  const auto has = [&](const char* extension) { return extensions.find(extension) != std::string::npos; };
  DeviceInfo info;
  info.handle = device;
  info.platform = platform.getInfo<CL_PLATFORM_NAME>();
  info.name = trimmed(device.getInfo<CL_DEVICE_NAME>());
  info.driver = platform.getInfo<CL_PLATFORM_VERSION>() + " " + device.getInfo<CL_DEVICE_VERSION>() + " " +
                device.getInfo<CL_DRIVER_VERSION>();
  info.is_cpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
  cl_bool unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  info.shares_host_memory = info.is_cpu || unified == CL_TRUE;
  info.ieee_single = is_ieee(device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>());
  info.exact_single_division =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  info.ieee_double = has("cl_khr_fp64") && is_ieee(device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>());
  if (has("cl_nv_device_attribute_query")) {
    info.nvidia_generation = static_cast<int>(device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>());
  }
  info.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  info.compute_rating = info.compute_units * device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>();
  info.memory_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  info.max_buffer_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  info.local_memory_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  info.max_work_group = static_cast<Index>(std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                                    device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)));
  return info;
}

bool means_any(const std::string& item) { return item == "auto" || item == "all"; }

// Whether one lower-case item of a selector means the device at `index`.
bool matches(const std::string& item, const std::vector<DeviceInfo>& devices, std::size_t index, bool cpu_will_do) {
  const DeviceInfo& device = devices[index];
  if (means_any(item)) return !device.is_cpu || cpu_will_do;
  // A number such as 4090 is part of a name, not an index.
  if (const auto number = parse_number<std::size_t>(item); number && *number < 100) return *number == index;
  if (item == device.position()) return true;
  return lower_case(device.name + "\n" + device.platform + (device.is_pocl() ? "\npocl" : "")).find(item) !=
         std::string::npos;
}

std::string listing(const std::vector<DeviceInfo>& devices) {
  if (devices.empty())
    return "OpenCL lists no device: no working driver is installed, or it cannot write its cache under HOME";
  std::string text = "OpenCL lists";
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const DeviceInfo& device = devices[index];
    text += (index == 0 ? " " : ", ") + std::to_string(index) + " = " + device.position() + " = '" + device.name +
            "'" + (device.is_cpu ? " (a CPU)" : "");
  }
  return text;
}

auto merit(const DeviceInfo& device) {
  const bool is_usable = device.ieee_single || device.ieee_double;
  return std::tuple(!device.is_cpu, is_usable, !device.shares_host_memory, device.ieee_double, device.ieee_single,
                    device.compute_rating);
}

// Cards of one model may differ in their clocks.
bool are_equally_good(const DeviceInfo& a, const DeviceInfo& b) {
  return merit(a) == merit(b) ||
         std::tie(a.platform, a.name, a.compute_units) == std::tie(b.platform, b.name, b.compute_units);
}

Index gpu_count(const std::vector<DeviceInfo>& devices) {
  return std::ranges::count(devices, false, &DeviceInfo::is_cpu);
}

std::vector<std::string> items_of(const std::string& selector) {
  std::vector<std::string> items;
  std::istringstream list(lower_case(selector));
  for (std::string typed; std::getline(list, typed, ',');) {
    if (!trimmed(typed).empty()) items.emplace_back(trimmed(typed));
  }
  return items;
}

// Best first, and equals in the loader's order, so that every rank has the same list.
std::vector<DeviceInfo> matching(const std::vector<std::string>& items, const std::vector<DeviceInfo>& devices,
                                 const Settings& settings) {
  const bool cpu_will_do = settings.mode == Route::gpu && gpu_count(devices) == 0;
  const std::string origin = settings.device_origin.empty() ? "" : settings.device_origin + ": ";
  if (items.empty()) throw std::runtime_error(origin + in_quotes(settings.device) + " names no device");
  std::set<std::size_t> indices;
  for (const std::string& item : items) {
    bool matched = false;
    for (std::size_t index = 0; index < devices.size(); ++index) {
      if (!matches(item, devices, index, cpu_will_do)) continue;
      matched = true;
      indices.insert(index);
    }
    if (matched) continue;
    throw std::runtime_error((means_any(item) ? "no GPU found" : origin + "no device matches " + in_quotes(item)) +
                             " (" + listing(devices) + ")");
  }
  std::vector<DeviceInfo> found;
  found.reserve(indices.size());
  for (const std::size_t index : indices) found.push_back(devices[index]);
  std::ranges::stable_sort(found, std::greater{}, merit);
  return found;
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  const EnvironmentGuard guard;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error& error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) throw;
  }
  std::vector<DeviceInfo> devices;
  for (std::size_t p = 0; p < platforms.size(); ++p) {
    try {
      std::vector<cl::Device> handles;
      platforms[p].getDevices(CL_DEVICE_TYPE_ALL, &handles);
      for (std::size_t d = 0; d < handles.size(); ++d) {
        DeviceInfo& device = devices.emplace_back(inspect(platforms[p], handles[d]));
        device.platform_number = static_cast<int>(p);
        device.device_number = static_cast<int>(d);
      }
    } catch (const cl::Error&) {
      continue;  // One vendor's broken driver must not hide another's device.
    }
  }
  return devices;
}

bool names_a_device(const Settings& settings) { return !means_any(lower_case(settings.device)); }

std::vector<DeviceInfo> select_devices(const std::vector<DeviceInfo>& devices, const Settings& settings) {
  const std::vector<std::string> items = items_of(settings.device);
  std::vector<DeviceInfo> candidates = matching(items, devices, settings);
  const bool wants_one = items.size() == 1 && items.front() != "all";
  if (wants_one) {
    std::erase_if(candidates,
                  [best = candidates.front()](const DeviceInfo& other) { return !are_equally_good(best, other); });
  }
  const Index gpus = gpu_count(devices);
  Hand hand = deal(settings.placement, std::ssize(candidates), gpus > 0 ? gpus : std::ssize(devices));
  if (wants_one) hand.devices.resize(1);
  // The user's count may include threads, which share one process's memory.
  if (settings.shared_by) hand.sharing_ranks = std::min(*settings.shared_by, settings.placement.local_ranks);

  std::vector<DeviceInfo> selected;
  selected.reserve(hand.devices.size());
  for (const Index turn : hand.devices)
    selected.emplace_back(candidates[static_cast<std::size_t>(turn)]).sharing_ranks = hand.sharing_ranks;
  return selected;
}

DeviceInfo select_device(const std::vector<DeviceInfo>& devices, const Settings& settings) {
  return select_devices(devices, settings).front();
}

}  // namespace blastoff
