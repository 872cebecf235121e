// Keeping the host program's state its own.
#pragma once

#include <array>
#include <atomic>
#include <cfenv>
#include <csignal>
#include <cstddef>
#include <functional>

namespace blastoff {

// Around engine code on the caller's thread: no floating-point trap fires or flag leaks, and the thread is not
// cancelled while the device is using its memory.
class CallerGuard {
 public:
  CallerGuard();
  CallerGuard(const CallerGuard&) = delete;
  CallerGuard& operator=(const CallerGuard&) = delete;
  ~CallerGuard();

  // Whether the caller of this thread's latest guard had asked for directed rounding, which no kernel does.
  static bool caller_directs_rounding();

 private:
  std::fenv_t environment_{};
  int cancel_state_ = 0;
};

// Threads made in this scope, and the driver's that descend from them, never take a signal sent to the process.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { restore(); }

  void restore() const;

 private:
  sigset_t previous_{};
};

// A write to a closed pipe, or past `ulimit -f`, fails in this scope without a signal that would end the host.
class SuppressedWriteSignals {
 public:
  SuppressedWriteSignals();
  SuppressedWriteSignals(const SuppressedWriteSignals&) = delete;
  SuppressedWriteSignals& operator=(const SuppressedWriteSignals&) = delete;
  ~SuppressedWriteSignals();

 private:
  sigset_t ours_{};  // Those that the host did not have pending.
  sigset_t previous_{};
};

// Undoes the signal handlers that drivers install in this scope. The host's other threads may set their own
// meanwhile, so a handler counts as a driver's only if its library has OpenCL or LLVM in it, or comes in while
// drivers are being loaded.
class HandlerGuard {
 public:
  explicit HandlerGuard(bool loads_drivers = false);
  HandlerGuard(const HandlerGuard&) = delete;
  HandlerGuard& operator=(const HandlerGuard&) = delete;
  ~HandlerGuard();

 private:
  std::size_t first_driver_object_;
  std::array<struct sigaction, NSIG> actions_{};
};

class ScopedCount {
 public:
  explicit ScopedCount(std::atomic<int>& count) : count_(count) { ++count_; }
  ScopedCount(const ScopedCount&) = delete;
  ScopedCount& operator=(const ScopedCount&) = delete;
  ~ScopedCount() { --count_; }

 private:
  std::atomic<int>& count_;
};

// On this thread, unless its stack is small.
void run_on_large_stack(const std::function<void()>& work);

// In a host that was built with a leak checker, what this thread allocates from now on is not reported. A driver's
// compiler leaks, and that would change the host's exit status.
void exempt_thread_from_leak_checks();

// Gives a new thread the process's CPUs. It inherits its creator's, and that may be an OpenMP thread bound to one.
void use_process_affinity();

// Whether the dynamic linker is running a constructor or destructor on this thread. It may then hold a lock that a
// driver's thread would wait for.
bool is_inside_dynamic_linker();

}  // namespace blastoff
