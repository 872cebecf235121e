// When a device is worth opening. An account counts predicted seconds, never a clock's, and each thread keeps its
// own. So the call at which a thread changes route is the same in every run.
#pragma once

#include "policy/crowd.h"

namespace blastoff {

enum class StartUpStep {
  postpone,  // Run the call on the CPU.
  overlap,   // The same, while the device starts in the background.
  proceed,   // Wait for the device, if need be.
};

// The savings that a process must have missed before it opens the device.
double least_missed_seconds(const Crowd& crowd);
// From when the device begins to open until it is ready. `alone_seconds` is that for a single process.
double start_up_seconds(const Crowd& crowd, double alone_seconds);

// As with renting or buying: paying for start-up once as much has been lost without it is never far from the best.
class StartUpAccount {
 public:
  // For each call that an open device would win.
  StartUpStep add(const Prediction& call, double alone_seconds, const Crowd& crowd = {});
  void mark_paid() { paid_ = true; }
  bool is_paid() const { return paid_; }
  double cpu_seconds() const { return cpu_seconds_; }
  double overlapped_seconds() const { return overlapped_seconds_; }

 private:
  bool have_threads_paid_together(double start_up, const Crowd& crowd) const;

  double missed_seconds_ = 0;
  double cpu_seconds_ = 0;
  double overlapped_seconds_ = 0;
  bool paid_ = false;
};

}  // namespace blastoff
