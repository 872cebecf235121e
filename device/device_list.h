// What is known of this machine's devices and drivers. An MPI rank must know which device is its own, and how many
// ranks share it, without loading a driver, so the list of devices is kept in the cache.
#pragma once

#include "device/discovery.h"

namespace blastoff {

std::string processor_name();

// Changes when the GPUs, their drivers or the variables that hide some of them do.
std::string installed_gpus();

// Why registered drivers fail to load, which OpenCL's loader keeps to itself. Empty if none does. It loads them.
std::string driver_load_errors();

// `select_devices` among all that OpenCL lists. A rank that shares its host also saves the list.
std::vector<DeviceInfo> choose_own_devices(const Settings& settings);

// This rank's devices in the saved list. Empty if there is no usable list.
std::vector<DeviceInfo> own_saved_devices(const Settings& settings);

// Empty until a list has been saved. The answer then stays, so that routes do not change when another process saves
// one.
std::optional<Index> ranks_on_own_device(const Settings& settings);

}  // namespace blastoff
