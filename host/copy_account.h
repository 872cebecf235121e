#pragma once

#include <algorithm>

#include "host/stopwatch.h"

namespace blastoff {

// Decides which copies of a series go to the copy team, by comparing their times with the CPU BLAS's.
//
// A series starts on the CPU BLAS, which sets the time to beat. The team then keeps the series for as long as the
// account is in credit: what it saves is paid in, and what it loses is taken out. A small share of the CPU BLAS's
// time is paid in too, and that pays for new tries. So a team that never wins costs no more than that share.
//
// Both routes give the same bits, so this may depend on the clock.
class CopyAccount {
 public:
  static constexpr int kTimedCopies = 17;  // The slowest is left out, and a cache line serves up to 16 columns.
  static constexpr int kCopiesBetweenTimings = 4096;
  static constexpr int kShareForTries = 50;          // One part in this many.
  static constexpr Nanoseconds kStake = 300us;       // A try needs this credit, to outlast the starting of threads.
  static constexpr Nanoseconds kMostBalance = 10ms;  // In credit or in debt. Older results say little about now.

  void begin_series() { begin_timing(0); }
  bool chooses_team() const { return chooses_team_; }
  bool can_afford_a_try() const { return balance_ >= kStake; }

  void note_forwarded(Nanoseconds time) {
    pay_in(time / kShareForTries);
    if (++copies_ <= 0) return;
    total_ += time;
    slowest_ = std::max(slowest_, time);
    if (copies_ < kTimedCopies) return;
    // The team must save a tenth, since it takes CPUs that other processes could use.
    time_to_beat_ = (total_ - slowest_) / (kTimedCopies - 1) * 9 / 10;
    begin_timing(0);
    chooses_team_ = can_afford_a_try();
  }

  void note_team(Nanoseconds time) {
    pay_in(time_to_beat_ - time);
    if (balance_ < 0ns || ++copies_ == kCopiesBetweenTimings) begin_timing(kSettlingCopies);
  }

 private:
  static constexpr int kSettlingCopies = 16;  // These find their cache lines in the workers' caches.

  void begin_timing(int untimed_copies) {
    chooses_team_ = false;
    copies_ = -untimed_copies;
    total_ = slowest_ = 0ns;
  }
  void pay_in(Nanoseconds amount) { balance_ = std::clamp(balance_ + amount, -kMostBalance, kMostBalance); }

  Nanoseconds balance_ = kStake;
  bool chooses_team_ = false;
  int copies_ = 0;  // On the present route.
  Nanoseconds total_{};
  Nanoseconds slowest_{};
  Nanoseconds time_to_beat_{};
};

}  // namespace blastoff
