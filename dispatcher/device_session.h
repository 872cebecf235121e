#pragma once

#include <map>

#include "core/update.h"
#include "device/device.h"
#include "dispatcher/log.h"
#include "gpu_kernels/gemm_kernels.h"

namespace blastoff {

struct Outcome {
  const char* failure = nullptr;   // Null if the device did all of it.
  std::vector<Block> remaining{};  // The parts of C that are still to do, if the device did only some.
  DeviceUse use{};
};

// The open device and its kernels. Runs updates on them and turns failures into outcomes. Used from one thread.
class DeviceSession {
 public:
  // `after_driver_start_up` is called whenever the driver may have registered exit handlers.
  DeviceSession(const Settings& settings, Log& log, std::function<void()> after_driver_start_up);

  Outcome run(const Update& update);
  void release_memory();

  // Null while the device is usable.
  const char* unavailable() const { return unavailable_; }

 private:
  GemmKernels* kernels_for(Precision precision);
  Outcome stream(const Update& update, GemmKernels& kernels);

  const Settings& settings_;
  Log& log_;
  std::function<void()> after_driver_start_up_;
  std::size_t first_driver_object_;
  std::optional<Device> device_;
  std::map<Precision, std::optional<GemmKernels>> kernels_;  // By real type.
  const char* unavailable_ = nullptr;
  int failures_in_a_row_ = 0;
  bool warned_of_failure_ = false;
};

}  // namespace blastoff
