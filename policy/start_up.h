// When a device is worth opening. These count predicted seconds, never a clock's, and each thread keeps its own. So
// the call at which a thread changes route is the same in every run.
#pragma once

#include "policy/cost_model.h"

namespace blastoff {

enum class StartUpStep {
  postpone,  // Run the call on the CPU.
  overlap,   // The same, while the device starts in the background.
  proceed,   // Wait for the device, if need be.
};

// As with renting or buying: paying for start-up once as much has been lost without it is never far from the best.
class StartUpAccount {
 public:
  // For each call that an open device would win.
  StartUpStep add(const Prediction& call, double start_up_seconds);
  void mark_paid() { paid_ = true; }
  double overlapped_seconds() const { return overlapped_seconds_; }

 private:
  double missed_seconds_ = 0;
  double overlapped_seconds_ = 0;
  bool paid_ = false;
};

// The same before there is a profile, when proceeding means calibrating.
class CalibrationAccount {
 public:
  StartUpStep add(const Prediction& call, bool can_save_profile);
  // Whether to calibrate once an overlapped call is over. Waiting for the next call would leave a program with a
  // single large call unaccelerated for good.
  bool is_due() const;

 private:
  double missed_seconds_ = 0;
  double least_missed_seconds_ = 0;
};

}  // namespace blastoff
