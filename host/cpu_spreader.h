#pragma once

#include <sched.h>

#include <atomic>
#include <vector>

namespace blastoff {

// Keeps a group of busy threads on different CPUs, without binding them.
//
// After a call, a CPU BLAS's threads go on yielding in a loop for a tenth of a second. No CPU then looks idle, so
// the scheduler wakes several of our threads on one while others do nothing, and copying takes up to twice as long.
class CpuSpreader {
 public:
  // They may use the CPUs that the calling thread may.
  explicit CpuSpreader(std::size_t threads);

  // Called often by a thread while it works. It moves if it finds itself beside one of a lower number.
  void keep_apart(std::size_t thread);
  void rest(std::size_t thread) { cpus_[thread] = kNone; }

 private:
  static constexpr int kNone = -1;

  bool is_taken(int cpu, std::size_t among_first) const;

  cpu_set_t allowed_{};
  std::vector<std::atomic<int>> cpus_;
};

}  // namespace blastoff
