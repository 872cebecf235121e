#pragma once

#include <algorithm>

namespace blastoff {

// Says when to park the CPU BLAS's threads, which spin after a call and take half of each core from the copy
// threads. Only speed depends on this, so it may use the clock.
class SpinWatch {
 public:
  void note_cpu_call(double ended_at) {
    spin_ends_at_ = ended_at + kSpinSeconds;
    parking_ends_at_ = ended_at + kMostParkingSeconds;
  }
  // Threads that are let go start spinning afresh.
  void note_parking(double ended_at) { spin_ends_at_ = ended_at + kSpinSeconds; }
  bool should_park(double now) const { return now < std::min(spin_ends_at_, parking_ends_at_); }

 private:
  static constexpr double kSpinSeconds = 0.1;  // OpenBLAS's default is 2^28 cycles.
  // After the last CPU call. Parking would otherwise keep the threads awake for good.
  static constexpr double kMostParkingSeconds = 2;

  double spin_ends_at_ = 0;
  double parking_ends_at_ = 0;
};

}  // namespace blastoff
