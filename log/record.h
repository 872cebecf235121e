// What the log is told.
#pragma once

#include <string_view>
#include <vector>

#include "core/engine_api.h"

namespace blastoff {

// One worker's part of a call that was split.
struct PartUse {
  std::string_view worker;  // A device's name, or "CPU".
  std::string position;
  double share;
};

// What the devices did for a call. The names are the first one's, and the bytes are totals.
struct DeviceUse {
  std::string_view device;
  std::string_view kernel;
  Index bytes_up = 0;
  Index bytes_down = 0;
  Index memory_bytes = 0;
  std::string position{};  // Tells devices of one name apart.
  std::vector<PartUse> parts{};
};

struct CallRecord {
  const Call& call;
  const char* symbol;
  const char* reason;
  double seconds;
  const Forecast& forecast;
  bool offloaded = false;
  DeviceUse use{};

  // Against leaving the call to the CPU BLAS alone.
  double saved_seconds() const {
    if (offloaded) return forecast.cpu_seconds - seconds;
    return (forecast.would_offload ? forecast.cpu_seconds - forecast.gpu_seconds : 0) - forecast.start_up_seconds;
  }
};

}  // namespace blastoff
