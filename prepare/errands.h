#pragma once

#include "host/cache.h"
#include "policy/settings.h"

namespace blastoff {

// Something for the helper to do.
struct Errand {
  enum class Kind : std::uint8_t { compile, measure };

  Kind kind{};
  RoutineId routine{};
  // For compiling: the share of one CPU that the helper may take while none is idle. If it is all, the program is
  // waiting, and needs no profile.
  double busy_share = 0;
  // For measuring: the files of the caller's GEMM and routine, and the threads that they use.
  std::string blas{};
  std::string lapack{};
  int threads = 1;

  bool is_awaited() const { return busy_share >= 1; }
};

// The errand of that kind whose program is most pressed.
std::optional<Errand> most_urgent(const std::vector<Errand>& errands, Errand::Kind kind);

inline constexpr std::string_view kHelperCrashed = "the helper crashed";  // How a failure may begin.

// The errands for one helper, as files in the cache. Processes with the same device and settings share a queue. Its
// helper holds its lock, and removes each errand once the results are saved.
class ErrandQueue {
 public:
  ErrandQueue(std::string cache_dir, std::string name) : folder_(std::move(cache_dir)), name_(std::move(name)) {}
  static ErrandQueue of_process(const Settings& settings);

  const std::string& name() const { return name_; }
  CacheLock lock() const { return {folder_, "helper", name_}; }

  // Returns whether it was written.
  bool add(const Errand& errand) const;
  bool has(const Errand& errand) const;
  void remove(const Errand& errand) const;
  std::vector<Errand> list() const;

  // Says why the last helper gave up, if it did.
  CacheFile failure() const { return {folder_, "failure", name_, "txt"}; }

 private:
  CacheFile file_of(const Errand& errand) const;

  std::string folder_;
  std::string name_;
};

}  // namespace blastoff
