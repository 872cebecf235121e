// Keeping the host program's signals and handlers its own.
#pragma once

#include <array>
#include <csignal>
#include <cstddef>

namespace blastoff {

// Threads made in this scope, and the driver's threads that descend from them, never take a signal sent to the
// process.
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
  sigset_t ours_{};  // The write signals that the host did not have pending.
  sigset_t previous_{};
};

// Undoes the signal handlers that drivers install in this scope. The host's other threads may set their own
// meanwhile, so a handler counts as a driver's only if its library has OpenCL or LLVM in it, or if the library
// comes in while drivers are being loaded.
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

}  // namespace blastoff
