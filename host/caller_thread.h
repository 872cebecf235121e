// Running engine code on a thread of the host program, whose state and stack are not ours to choose.
#pragma once

#include <atomic>
#include <cfenv>
#include <functional>

namespace blastoff {

// In this scope no floating-point trap fires or flag leaks, and the thread is not
// cancelled while the device is using its memory.
class CallerGuard {
 public:
  CallerGuard();
  CallerGuard(const CallerGuard&) = delete;
  CallerGuard& operator=(const CallerGuard&) = delete;
  ~CallerGuard();

  bool caller_directs_rounding() const { return directs_rounding_; }

 private:
  bool directs_rounding_ = std::fegetround() != FE_TONEAREST;
  std::fenv_t environment_{};
  int cancel_state_ = 0;
};

// Counts the threads that are in a scope.
class ScopedCount {
 public:
  explicit ScopedCount(std::atomic<int>& count) : count_(count) { ++count_; }
  ScopedCount(const ScopedCount&) = delete;
  ScopedCount& operator=(const ScopedCount&) = delete;
  ~ScopedCount() { --count_; }

 private:
  std::atomic<int>& count_;
};

// Runs `work` on this thread, or on a new thread if this thread's stack is small.
void run_on_large_stack(const std::function<void()>& work);

// Whether the dynamic linker is running a constructor or destructor on this thread. The linker may then hold a lock
// that a driver's thread would wait for.
bool is_inside_dynamic_linker();

}  // namespace blastoff
