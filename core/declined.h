#pragma once

#include <exception>

namespace blastoff {

// Ends an offload that the CPU should do after all, with no blame on the device.
struct Declined : std::exception {
  explicit Declined(const char* why) : reason(why) {}
  const char* reason;  // For the log.
};

}  // namespace blastoff
