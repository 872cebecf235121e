#pragma once

#include <atomic>
#include <mutex>

#include "device/serial_thread.h"
#include "dispatcher/device_session.h"

namespace blastoff {

// Hands calls to a thread of our own, one at a time. That keeps drivers off the host's stacks and signal masks.
// Also knows when the device must not be touched: in a forked child and during exit. There is one per process.
class Offloader {
 public:
  Offloader(const Settings& settings, Log& log);

  // Opens the device at the first call.
  Outcome run(const Routine& routine, const Task& task);

  // Waits for the call in progress, and declines all later ones.
  void stop_for_exit();

 private:
  SerialThread& thread();
  Outcome run_on_device_thread(const Routine& routine, const Task& task);

  const Settings& settings_;
  Log& log_;
  std::atomic<bool> started_{false};
  std::atomic<const char*> unavailable_{nullptr};  // Once set, why every call is declined.
  std::once_flag thread_made_;
  std::optional<SerialThread> thread_;
  std::optional<DeviceSession> session_;
};

}  // namespace blastoff
