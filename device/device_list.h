// What can be known of this machine's devices without loading a driver. An MPI rank must know which device is its
// own, and how many ranks share it, so the list of devices is kept in the cache.
#pragma once

#include "device/discovery.h"

namespace blastoff {

std::string processor_name();

// Changes when the GPUs, their drivers or the variables that hide some of them do.
std::string installed_gpus();

// `list_devices`. A rank that shares its host also saves the list.
std::vector<DeviceInfo> list_and_save_devices(const Settings& settings);

// This rank's devices in the saved list. Empty if there is no usable list.
std::vector<DeviceInfo> own_saved_devices(const Settings& settings);

// Empty until a list has been saved. The answer then stays, so that routes do not change when another process saves
// one.
std::optional<Index> ranks_on_own_device(const Settings& settings);

}  // namespace blastoff
