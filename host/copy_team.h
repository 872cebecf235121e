#pragma once

#include <array>
#include <atomic>
#include <ctime>

#include "core/strided_copy.h"
#include "host/copy_pool.h"

namespace blastoff {

// Threads that share each of a series of copies, which take only microseconds and follow each other at once.
//
// CopyPool's queue suits pieces of 128 KiB, which go to whoever is free. Here no lock is taken, and part k of each
// copy goes to thread k, which still has the cache lines and TLB entries of the column before. Thread 0 is the
// caller, and it takes over any part whose worker is late. So a copy is right even if no worker exists.
//
// Workers start when they are needed and end when they are idle, so they never keep a process alive. One thread at
// a time may use a team, and a team is never destroyed.
class CopyTeam {
 public:
  static constexpr int kMostThreads = CopyPool::kMostCpus;

  // The size counts the caller, and is at most kMostThreads.
  explicit CopyTeam(int size);

  // It shrinks if a thread cannot be made.
  int size() const { return size_; }
  // The copy is complete when this returns. `threads` is from 2 to the size that the team was made with.
  void run(const StridedCopy& copy, int threads);

 private:
  static constexpr std::size_t kLinePair = 128;  // Processors fetch cache lines in pairs.

  // One copy's announcement. It is a single word, so that a late worker cannot mix up two copies.
  struct Posting {
    std::uint64_t serial : 56;
    std::uint64_t parts : 8;

    // The values that a part's progress takes during this copy. They are above those of all earlier copies.
    std::uint64_t claimed() const { return 2 * std::uint64_t{serial}; }
    std::uint64_t done() const { return claimed() + 1; }
  };

  struct alignas(kLinePair) Member {
    std::atomic<std::uint64_t> progress{0};
    std::atomic<pid_t> thread{0};
    std::atomic<clockid_t> cpu_clock{0};
    CopyTeam* team = nullptr;
  };

  enum class State : int { absent, asleep, awake };  // An int is what the kernel can wait on.

  void copy_part_unless_claimed(int number, Posting posting);
  void await_part(int number, Posting posting) const;
  void rouse(int number);
  bool start_worker(int number);

  // These run on a worker.
  void serve(int number);
  void work_until_idle(int number);
  bool sleep_until_roused(int number);

  // Each group has its own cache lines, because the workers poll the first and seldom read the second.
  alignas(kLinePair) std::atomic<Posting> posting_{};
  StridedCopy copy_;  // A worker may read it only while it holds a claim.
  alignas(kLinePair) std::atomic<bool> is_copying_{false};
  alignas(kLinePair) std::array<std::atomic<State>, kMostThreads> states_{};
  std::atomic<int> size_;
  CpuSpreader spreader_;
  std::array<Member, kMostThreads> members_;
};

}  // namespace blastoff
