// What drivers need of a process. Without it they abort, crash or hang, where they ought to report an error.
#pragma once

#include "device/discovery.h"

namespace blastoff {

struct TooFewThreads : std::exception {
  const char* what() const noexcept override {
    return "`ulimit -u` or the cgroup's pids.max leaves too few threads for a driver";
  }
};

// Throws, with a message for the user, if a resource limit leaves too little to load a driver.
void require_room_for_a_driver();

// Throws if the kernel offers no GPU and PoCL is the only driver. Loading that to find out takes 30 ms and 100 MB.
void require_signs_of_a_gpu();

// Why the device's compiler cannot run now, or null. The host may change that at any time.
const char* obstacle_to_compiling(const DeviceInfo& device);

}  // namespace blastoff
