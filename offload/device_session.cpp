#include "offload/device_session.h"

#include <fmt/format.h>

#include "core/declined.h"
#include "host/exceptions.h"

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

Outcome DeviceSession::build_kernels(const Routine& routine, Job& job) try {
  if (device_.info.supports(routine.precision)) job.build_kernels(*kernels_);
  return {};
} catch (const Declined& declined) {
  return Outcome::declined(declined.reason);
} catch (const cl::Error& error) {
  Outcome outcome = Outcome::after(error);
  count_failure(outcome);
  return outcome;
}

Outcome DeviceSession::run(const Routine& routine, Job& job, const ForEachInput<Keeping>& keeping) {
  if (!device_.info.supports(routine.precision))
    return Outcome::declined(is_double(routine.precision) ? kNoDouble : kNoSingle);
  const Index up_before = device_.uploader.bytes_moved();
  const Index down_before = device_.downloader.bytes_moved();
  std::string position = device_.info.position();
  // Output may be written from here on, so nothing may be thrown.
  Outcome outcome = Executor(device_, *kernels_).run(job, keeping);
  outcome.use.device = device_.info.name;
  outcome.use.position = std::move(position);
  outcome.use.bytes_up = device_.uploader.bytes_moved() - up_before;
  outcome.use.bytes_down = device_.downloader.bytes_moved() - down_before;

  if (outcome.is_complete()) failures_in_a_row_ = 0;
  // A kernel may have been retired, so the next call may compile. Not after every decline: a first call registers
  // exit handlers, which are never freed.
  if (outcome.stop == Stop::wrong_result || outcome.stop == Stop::device_failed) has_run_.reset();
  if (outcome.stop == Stop::cap_too_small)
    attempt([&] { warn_(fmt::format("{}: it is {} bytes", outcome.reason, device_.limits.total_bytes)); });
  count_failure(outcome);
  return outcome;
}

void DeviceSession::count_failure(const Outcome& outcome) {
  if (outcome.stop != Stop::device_failed) return;
  if (!has_warned_)
    has_warned_ =
        attempt([&] { warn_(device_.info.name + " failed (" + outcome.error + "); the CPU finishes such calls"); });
  ++failures_in_a_row_;
}

bool DeviceSession::keeps_failing() const { return failures_in_a_row_ >= kFailuresToRetire; }

}  // namespace blastoff
