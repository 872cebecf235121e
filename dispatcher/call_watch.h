#pragma once

#include <atomic>
#include <utility>

#include "core/precision.h"
#include "host/call_timer.h"

namespace blastoff {

// Chooses which of a thread's calls to time, and knows whether the timing is the call's alone.
class CallWatch {
 public:
  // For each call that the cost model decides. Returns the number of calls that its timing stands for: zero if it
  // is not timed, because it is short or inside another.
  int begin(double predicted_seconds) {
    const CallWatch* previous = last_caller_.exchange(this);
    if (timer_) return 0;
    const int weight = predicted_seconds >= kLongSeconds ? 1 : kShortCallsPerTiming;
    // A plain count would always pick the same call of a cycle.
    random_ = random_ * 1664525 + 1013904223;
    if ((random_ >> 16) % weight != 0) return 0;
    is_alone_ = previous == this || previous == nullptr;
    is_pure_ = true;
    timer_.emplace();
    return weight;
  }

  void note_offload() { is_pure_ = false; }

  struct Timing {
    double wall_seconds;
    std::optional<double> true_seconds;  // Empty if the call was disturbed.
  };
  // After a timed call on the CPU. Calls that each take several threads slow each other.
  Timing end_on_cpu(int blas_threads) {
    const CallTimer timer = *std::exchange(timer_, std::nullopt);
    const bool is_true = is_pure_ && (blas_threads == 1 || was_alone());
    return {timer.wall_seconds(), is_true ? timer.undisturbed_seconds(blas_threads) : std::nullopt};
  }
  Timing end_on_device() {
    const double seconds = std::exchange(timer_, std::nullopt)->wall_seconds();
    return {seconds, was_alone() ? std::optional(seconds) : std::nullopt};
  }

 private:
  // A timing costs a few microseconds.
  static constexpr double kLongSeconds = 0.2e-3;
  static constexpr int kShortCallsPerTiming = 16;

  bool was_alone() const { return is_alone_ && last_caller_ == this; }

  static inline std::atomic<const CallWatch*> last_caller_{nullptr};
  std::optional<CallTimer> timer_;
  std::uint32_t random_ = 0;
  bool is_alone_ = false;
  bool is_pure_ = false;  // No call inside it was offloaded.
};

}  // namespace blastoff
