// Listing OpenCL devices and choosing among them.
#pragma once

#include <string>
#include <vector>

#include "device/opencl.h"
#include "policy/settings.h"

namespace blastoff {

// Reasons in the log.
inline constexpr const char* kNoDouble = "the device has no FP64";
inline constexpr const char* kNoSingle = "the device's FP32 is not IEEE arithmetic";

struct DeviceInfo {
  cl::Device handle;
  int platform_number = 0;
  int device_number = 0;  // Within its platform.
  std::string platform;
  std::string name;
  std::string driver;  // Everything that tells one compiler release from another.
  bool is_cpu = false;
  bool shares_host_memory = false;
  // Whether it has the precision with subnormals, infinities, NaN and rounding to nearest.
  bool ieee_single = false;
  bool ieee_double = false;
  bool exact_single_division = false;  // On request. Otherwise OpenCL allows 2.5 ulp.
  int nvidia_generation = 0;           // The major compute capability; 0 for other vendors.
  Index compute_rating = 0;            // Compute units times clock: only good for ranking.
  Index compute_units = 1;
  Index memory_bytes = 0;
  Index max_buffer_bytes = 0;
  Index max_work_group = 0;
  Index local_memory_bytes = 0;
  Index sharing_ranks = 1;  // The ranks on this device, ours included. Selection sets the count.

  std::string position() const { return std::to_string(platform_number) + ":" + std::to_string(device_number); }
  // Its platform spells the name out, and only its driver string says "PoCL".
  bool is_pocl() const { return platform == "Portable Computing Language"; }
  bool supports(Precision precision) const { return is_double(precision) ? ieee_double : ieee_single; }
};

// Platform by platform, in the loader's order.
std::vector<DeviceInfo> list_devices();

// Whether the user asked for a particular device, so that its absence is a mistake in the settings.
bool names_a_device(const Settings& settings);

// This process's devices, best first, among those that `settings.device` matches. `all` or a list gives every one,
// and anything else the best. The ranks on a host deal those out, or the equally good ones. A CPU device is chosen
// only if it is named, or in mode gpu with no GPU. Throws, with a message for the user, if there is none.
std::vector<DeviceInfo> select_devices(const std::vector<DeviceInfo>& devices, const Settings& settings);
// The first of those.
DeviceInfo select_device(const std::vector<DeviceInfo>& devices, const Settings& settings);

}  // namespace blastoff
