#pragma once

#include <string>
#include <vector>

namespace blastoff {

// Undoes what loading drivers is known to do to the environment. Any other change may be the work of the host's
// threads.
class EnvironmentGuard {
 public:
  EnvironmentGuard();
  EnvironmentGuard(const EnvironmentGuard&) = delete;
  EnvironmentGuard& operator=(const EnvironmentGuard&) = delete;
  ~EnvironmentGuard();

 private:
  struct Variable {
    const char* name;
    char* address;
    std::string value;
  };

  std::vector<Variable> variables_;
};

}  // namespace blastoff
