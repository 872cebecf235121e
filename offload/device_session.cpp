#include "offload/device_session.h"

#include <fmt/format.h>

#include "gpu_kernels/vector/vector_kernels.h"
#include "host/exceptions.h"
#include "routines/lapack/lapack_kernels.h"

namespace blastoff {
namespace {

constexpr int kFailuresToRetire = 3;

}  // namespace

DeviceSession::DeviceSession(const DeviceInfo& chosen, const Settings& settings, Warn warn, Device* beside)
    : settings_(settings), warn_(std::move(warn)), device_(chosen, settings, beside) {
  forget_kernels();
}

void DeviceSession::forget_kernels() {
  kernels_.emplace(device_, settings_, warn_);
  identity_ = device_.info.name + ", " + device_.info.driver;
  for (const Precision precision : {Precision::s, Precision::d}) {
    const std::vector<Variant> variants = variants_for(device_.info, precision, settings_);
    if (!variants.empty()) identity_ += "; " + variants.front().description();
  }
}

const char* DeviceSession::build_kernels(const Routine& routine) try {
  if (!device_.info.supports(routine.precision)) return nullptr;
  if (routine.is_lapack()) {
    LapackKernels::find(*kernels_, routine.operation, routine.precision);
  } else if (routine.signature().level != Level::three) {
    kernels_->get<VectorKernels>(routine.precision);
  } else if (kernels_->gemm(routine.precision) != nullptr &&
             routine.signature().parameters.contains(Parameter::diag)) {
    kernels_->get<TriangleKernel>(routine.precision);
  }
  return nullptr;
} catch (const cl::Error& error) {
  if (is_out_of_memory(error)) return kOutOfMemory;
  count_failure(describe(error));
  return kDeviceFailed;
}

Outcome DeviceSession::run(const Routine& routine, const Task& task) {
  if (device_.info.supports(routine.precision)) return run_and_measure(task);
  return Outcome::declined(is_double(routine.precision) ? "the device has no FP64"
                                                        : "the device's FP32 is not IEEE arithmetic");
}

Outcome DeviceSession::run_and_measure(const Task& task) {
  Device& device = device_;
  const Index up_before = device.uploader.bytes_moved();
  const Index down_before = device.downloader.bytes_moved();
  std::string position = device.info.position();
  // Output may be written from here on, so nothing may be thrown.
  Outcome outcome{execute(device, *kernels_, task)};
  const Execution& execution = outcome.execution;
  outcome.use = {device.info.name,
                 execution.kernel,
                 device.uploader.bytes_moved() - up_before,
                 device.downloader.bytes_moved() - down_before,
                 execution.memory_bytes,
                 std::move(position)};

  if (execution.stopped_because == nullptr) failures_in_a_row_ = 0;
  const std::string_view reason = outcome.is_complete() ? "" : execution.stopped_because;
  // A kernel may have been retired, so the next call may compile. Not after every decline: a first call registers
  // exit handlers, which are never freed.
  if (reason == kFailedVerification || reason == kDeviceFailed) has_run_.reset();
  if (reason == kNoRoom)
    attempt([&] { warn_(fmt::format("{}: it is {} bytes", kNoRoom, device.limits.total_bytes)); });
  if (!execution.error.empty()) count_failure(execution.error);
  return outcome;
}

void DeviceSession::count_failure(const std::string& error) {
  if (!has_warned_)
    has_warned_ =
        attempt([&] { warn_(device_.info.name + " failed (" + error + "); the CPU finishes such calls"); });
  ++failures_in_a_row_;
}

bool DeviceSession::keeps_failing() const { return failures_in_a_row_ >= kFailuresToRetire; }

}  // namespace blastoff
