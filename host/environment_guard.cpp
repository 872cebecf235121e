#include "host/environment_guard.h"

#include <cstdlib>

namespace blastoff {

// PoCL sets HWLOC_PLUGINS_PATH. Khronos's loader cuts the other two lists apart in place, so that a child would
// inherit only their first entries and might lose its GPU.
EnvironmentGuard::EnvironmentGuard() {
  for (const char* name : {"HWLOC_PLUGINS_PATH", "OCL_ICD_FILENAMES", "OPENCL_LAYERS"}) {
    char* address = std::getenv(name);
    variables_.push_back({name, address, address != nullptr ? address : ""});
  }
}

EnvironmentGuard::~EnvironmentGuard() {
  for (const auto& [name, address, value] : variables_) {
    const char* now = std::getenv(name);
    if (now == nullptr || (address != nullptr && now == value)) continue;
    if (now == address) {
      value.copy(address, value.size());
    } else if (address != nullptr) {
      setenv(name, value.c_str(), 1);
    } else {
      unsetenv(name);
    }
  }
}

}  // namespace blastoff
