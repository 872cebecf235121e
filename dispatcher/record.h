// What the log is told.
#pragma once

#include <string_view>

#include "core/call.h"

namespace blastoff {

// What the device did for a call.
struct DeviceUse {
  std::string_view device;
  std::string_view kernel;
  Index bytes_up = 0;
  Index bytes_down = 0;
  Index memory_bytes = 0;
};

struct CallRecord {
  const Call& call;
  const char* symbol;
  const char* reason;
  double seconds;
  const DeviceUse* device_use;  // Null on the CPU route.
};

}  // namespace blastoff
