#pragma once

#include <bitset>

#include "algorithms/executor.h"
#include "dispatcher/log.h"

namespace blastoff {

struct Outcome {
  Execution execution{};
  DeviceUse use{};

  static Outcome declined(const char* reason) { return {{.stopped_because = reason}}; }
};

// The open device and its kernels. Runs tasks on them and keeps count of failures. Used from one thread.
class DeviceSession {
 public:
  // `after_driver_start_up` is called whenever the driver may have registered exit handlers.
  DeviceSession(const Settings& settings, Log& log, std::function<void()> after_driver_start_up);

  Outcome run(const Routine& routine, const Task& task);
  void release_memory();

  // Null while the device is usable.
  const char* unavailable() const { return unavailable_; }

 private:
  Outcome run_and_measure(const Task& task);

  Log& log_;
  std::function<void()> after_driver_start_up_;
  std::size_t first_driver_object_;
  std::optional<Device> device_;
  std::optional<KernelLibrary> kernels_;
  std::bitset<kRoutines.size()> has_run_;
  const char* unavailable_ = nullptr;
  int failures_in_a_row_ = 0;
  bool has_failed_ = false;
};

}  // namespace blastoff
