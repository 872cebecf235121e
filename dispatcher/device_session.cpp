#include "dispatcher/device_session.h"

#include "algorithms/streamed_update.h"
#include "cpu_fallback/loaded_objects.h"
#include "dispatcher/host_guards.h"
#include "gpu_kernels/kernel_library.h"

namespace blastoff {
namespace {

constexpr int kFailuresToRetire = 3;

}  // namespace

DeviceSession::DeviceSession(const Settings& settings, Log& log, std::function<void()> after_driver_start_up)
    : settings_(settings),
      log_(log),
      after_driver_start_up_(std::move(after_driver_start_up)),
      first_driver_object_(loaded_object_count()) {
  use_process_affinity();
  const HandlerGuard guard(first_driver_object_);
  try {
    device_.emplace(select_device(list_devices(), settings.device, settings.mode == Mode::gpu),
                    settings.device_memory);
  } catch (const std::exception& error) {
    log_.warn("every call stays on the CPU: " + describe(error));
    unavailable_ = "no usable device";
  }
}

GemmKernels* DeviceSession::kernels_for(Precision precision) {
  const auto [entry, is_new] = kernels_.try_emplace(real_part(precision));
  if (is_new) {
    const HandlerGuard guard(first_driver_object_);
    entry->second =
        load_kernels(*device_, precision, settings_, [this](const std::string& problem) { log_.warn(problem); });
    after_driver_start_up_();
  }
  return entry->second ? &*entry->second : nullptr;
}

Outcome DeviceSession::run(const Update& update) {
  if (unavailable_ != nullptr) return {.failure = unavailable_};
  if (!device_->info.supports(update.precision())) {
    return {.failure = is_double(update.precision()) ? "the device has no FP64"
                                                     : "the device's FP32 is not IEEE arithmetic"};
  }
  GemmKernels* kernels = kernels_for(update.precision());
  if (kernels == nullptr) return {.failure = "no kernel works on the device"};
  return stream(update, *kernels);
}

Outcome DeviceSession::stream(const Update& update, GemmKernels& kernels) {
  Device& device = *device_;
  const Shape shape{update.precision(), update.c.rows,       update.c.cols,
                    update.depth(),     update.a.transposed, update.b.transposed};
  const auto plan = UpdatePlan::make(shape, kernels.variant().packing, device.limits);
  if (!plan) return {.failure = "the device memory cap is too small for one tile"};

  Outcome outcome;
  const Index up_before = device.uploader.bytes_moved();
  const Index down_before = device.downloader.bytes_moved();
  StreamedUpdate streamed(device, kernels, update, *plan);
  try {
    streamed.run();
    failures_in_a_row_ = 0;
  } catch (const std::exception& error) {
    outcome.failure = "the device failed";
    if (streamed.wrote_output()) outcome.remaining = streamed.untouched_output();
    if (streamed.wrote_output() && outcome.remaining.empty()) outcome.failure = nullptr;
    if (!std::exchange(warned_of_failure_, true)) {
      log_.warn(device.info.name + " failed (" + describe(error) + "); the CPU finishes such calls");
    }
    if (++failures_in_a_row_ == kFailuresToRetire) unavailable_ = "the device kept failing";
  }
  outcome.use = {device.info.name, kernels.variant().name, device.uploader.bytes_moved() - up_before,
                 device.downloader.bytes_moved() - down_before, plan->memory_bytes()};
  return outcome;
}

void DeviceSession::release_memory() {
  if (device_) device_->workspace.release();
}

}  // namespace blastoff
