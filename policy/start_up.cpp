#include "policy/start_up.h"

namespace blastoff {
namespace {

// 0.3 s, and room for error in the predictions.
constexpr double kLeastMissedSeconds = 0.4;
// Long enough to find out, without waiting, that there is no device.
constexpr double kDiscoverySeconds = 0.2;
// Opening a device, compiling its kernels and calibrating.
constexpr double kFirstUseSeconds = 4;
// A real CPU may be this much slower than the assumed one, and so lose calls that the assumed one wins.
constexpr double kMostOptimism = 4;

}  // namespace

StartUpStep StartUpAccount::add(const Prediction& call, double start_up_seconds) {
  missed_seconds_ += call.saving();
  if (!paid_ && missed_seconds_ < kLeastMissedSeconds) return StartUpStep::postpone;
  paid_ |= call.saving() >= start_up_seconds - overlapped_seconds_;
  if (!paid_) overlapped_seconds_ += call.cpu_seconds;
  return paid_ ? StartUpStep::proceed : StartUpStep::overlap;
}

// A calibration that is saved serves every later process. One that is not must be repaid by this one.
StartUpStep CalibrationAccount::add(const Prediction& call, bool can_save_profile) {
  if (call.gpu_seconds > kMostOptimism * call.cpu_seconds) return StartUpStep::postpone;
  missed_seconds_ += std::max(call.saving(), call.cpu_seconds / 2);
  if (call.saving() >= kFirstUseSeconds) return StartUpStep::proceed;
  if (missed_seconds_ < kLeastMissedSeconds) return StartUpStep::postpone;
  least_missed_seconds_ = can_save_profile ? kLeastMissedSeconds : kFirstUseSeconds;
  return missed_seconds_ < least_missed_seconds_ ? StartUpStep::postpone : StartUpStep::overlap;
}

bool CalibrationAccount::is_due() const { return missed_seconds_ >= least_missed_seconds_ + kDiscoverySeconds; }

}  // namespace blastoff
