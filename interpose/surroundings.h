// What the shim can learn of its process without the engine.
#pragma once

#include <cstdlib>
#include <memory>

#include "host/policy_path.h"

namespace blastoff {

// A path is too large for the smallest thread stacks. Null if there is no memory.
inline auto heap_path() {
  const auto release = [](Path* path) { std::free(path); };
  return std::unique_ptr<Path, decltype(release)>(static_cast<Path*>(std::calloc(1, sizeof(Path))), release);
}

// The absolute folder of the shim's real file. Empty if that cannot be found.
const char* shim_folder();

// Whether there is a BLASTOFF_ variable, or a policy file other than the one that is shipped.
bool user_set_something();

// Whether the parent process has the shim loaded too.
bool parent_has_shim();

}  // namespace blastoff
