#include "policy/start_up.h"

namespace blastoff {
namespace {

// 0.3 s, and room for error in the predictions.
constexpr double kLeastMissedSeconds = 0.4;
// NVIDIA's driver opens one process's device at a time, and closes them likewise.
constexpr double kOpeningForEachSibling = 0.1;
constexpr double kPriceForEachSibling = 0.25;

// Predicted seconds pass more slowly where processes take turns on the CPUs, so only those that run at once count.
double siblings(const Crowd& crowd) {
  return static_cast<double>(std::min(crowd.processes, crowd.calls_on_machine) - 1);
}

}  // namespace

double least_missed_seconds(const Crowd& crowd) {
  return kLeastMissedSeconds + kPriceForEachSibling * siblings(crowd);
}

double start_up_seconds(const Crowd& crowd, double alone_seconds) {
  return alone_seconds + kOpeningForEachSibling * siblings(crowd);
}

StartUpStep StartUpAccount::add(const Prediction& call, double alone_seconds, const Crowd& crowd) {
  const double start_up = start_up_seconds(crowd, alone_seconds);
  paid_ |= have_threads_paid_together(start_up, crowd);
  missed_seconds_ += call.saving();
  cpu_seconds_ += call.cpu_seconds;
  if (!paid_ && missed_seconds_ < least_missed_seconds(crowd)) return StartUpStep::postpone;
  paid_ |= call.saving() >= start_up - overlapped_seconds_;
  if (!paid_) overlapped_seconds_ += call.cpu_seconds;
  return paid_ ? StartUpStep::proceed : StartUpStep::overlap;
}

// The other threads are taken to have done what this one has. Their real sums would differ from run to run, and so
// would their number at the earlier calls. Only their number now counts, which has settled in a pool.
bool StartUpAccount::have_threads_paid_together(double start_up, const Crowd& crowd) const {
  const auto threads = static_cast<double>(crowd.threads_so_far);
  if (threads == 1 || missed_seconds_ == 0) return false;
  const double share_before_opening = least_missed_seconds(crowd) / (threads * missed_seconds_);
  const double turns = std::max(1.0, threads / static_cast<double>(crowd.calls_on_own_cpus));
  return cpu_seconds_ * (1 - share_before_opening) * turns >= start_up;
}

}  // namespace blastoff
