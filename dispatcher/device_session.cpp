#include "dispatcher/device_session.h"

#include "cpu_fallback/loaded_objects.h"
#include "dispatcher/host_guards.h"

namespace blastoff {
namespace {

constexpr int kFailuresToRetire = 3;

}  // namespace

DeviceSession::DeviceSession(const Settings& settings, Log& log, std::function<void()> after_driver_start_up)
    : log_(log),
      after_driver_start_up_(std::move(after_driver_start_up)),
      first_driver_object_(loaded_object_count()) {
  use_process_affinity();
  const HandlerGuard guard(first_driver_object_);
  try {
    device_.emplace(select_device(list_devices(), settings.device, settings.mode == Mode::gpu),
                    settings.device_memory);
    kernels_.emplace(*device_, settings, [this](const std::string& problem) { log_.warn(problem); });
  } catch (const std::exception& error) {
    log_.warn("every call stays on the CPU: " + describe(error));
    unavailable_ = "no usable device";
  }
}

Outcome DeviceSession::run(const Routine& routine, const Task& task) {
  if (unavailable_ != nullptr) return Outcome::declined(unavailable_);
  if (!device_->info.supports(routine.precision)) {
    return Outcome::declined(is_double(routine.precision) ? "the device has no FP64"
                                                          : "the device's FP32 is not IEEE arithmetic");
  }
  if (has_run_[index_of(routine.id)]) return run_and_measure(task);

  // A routine's first call may start the driver's compiler.
  has_run_[index_of(routine.id)] = true;
  const HandlerGuard guard(first_driver_object_);
  Outcome outcome = run_and_measure(task);
  after_driver_start_up_();
  return outcome;
}

Outcome DeviceSession::run_and_measure(const Task& task) {
  Device& device = *device_;
  const Index up_before = device.uploader.bytes_moved();
  const Index down_before = device.downloader.bytes_moved();
  Outcome outcome{execute(device, *kernels_, task)};
  const Execution& execution = outcome.execution;
  outcome.use = {device.info.name, execution.kernel, device.uploader.bytes_moved() - up_before,
                 device.downloader.bytes_moved() - down_before, execution.memory_bytes};

  if (execution.stopped_because == nullptr) failures_in_a_row_ = 0;
  if (!execution.error.empty()) {
    if (!std::exchange(has_failed_, true))
      log_.warn(device.info.name + " failed (" + execution.error + "); the CPU finishes such calls");
    if (++failures_in_a_row_ == kFailuresToRetire) unavailable_ = "the device kept failing";
  }
  return outcome;
}

void DeviceSession::release_memory() {
  if (device_) device_->workspace.release();
}

}  // namespace blastoff
