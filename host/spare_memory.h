#pragma once

#include <utility>

namespace blastoff {

// In this scope, what malloc refuses the engine comes from a small store of its own. The JSON and TOML libraries
// and std::filesystem's iterators need the store: they allocate in destructors and noexcept functions, where a
// std::bad_alloc would end the process. So does joining paths, which frees twice on a std::bad_alloc in GCC 12.
class SpareMemory {
 public:
  SpareMemory() : was_allowed_(std::exchange(is_allowed_, true)) {}
  SpareMemory(const SpareMemory&) = delete;
  SpareMemory& operator=(const SpareMemory&) = delete;
  ~SpareMemory() { is_allowed_ = was_allowed_; }

  static bool is_allowed_on_this_thread() { return is_allowed_; }

 private:
  static inline constinit thread_local bool is_allowed_ = false;
  bool was_allowed_;
};

}  // namespace blastoff
