#pragma once

#include <sched.h>

#include <atomic>
#include <vector>

namespace blastoff {

// Keeps a group of busy threads on different CPUs, without binding them.
//
// After a call, a CPU BLAS's threads go on yielding in a loop for a tenth of a second. No CPU then looks idle, so
// the scheduler wakes several of our threads on the same CPU, and copying takes up to twice as long.
class CpuSpreader {
 public:
  // The threads may use the CPUs in the calling thread's affinity mask.
  explicit CpuSpreader(std::size_t threads);

  // A working thread calls this often, and moves if it shares its CPU with a thread of a lower number.
  void keep_apart(std::size_t thread);
  void rest(std::size_t thread) { cpus_[thread] = kNone; }

 private:
  static constexpr int kNone = -1;

  bool is_taken(int cpu, std::size_t among_first) const;

  cpu_set_t allowed_;
  std::vector<std::atomic<int>> cpus_;
};

}  // namespace blastoff
