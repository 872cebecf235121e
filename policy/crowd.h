#pragma once

#include "policy/cost_model.h"

namespace blastoff {

// The threads and processes that make large calls beside one thread.
struct Crowd {
  Index threads_so_far = 1;  // In this process, those that have ended included.
  Index threads = 1;         // The most that were alive at once.
  Index processes = 1;       // The most at once, among this process and its siblings.
  // How many calls the CPUs can work on at once at full speed, given the threads that the BLAS takes for each.
  Index calls_on_own_cpus = 1;
  Index calls_on_machine = 1;

  // The callers that would all run at full speed on the CPU, but have one device between them.
  Index rivals() const { return std::min(std::min(threads, calls_on_own_cpus) * processes, calls_on_machine); }
};

// Calls of at most this many bytes overlap on a GPU, each in one of these lanes.
inline constexpr double kMediumCallBytes = 256 << 20;
inline constexpr int kLanes = 4;
bool is_medium(const Demand& demand);

// The fraction of such calls that each of the rivals should send to the device, for all to finish soonest. A free
// device must be predicted to win the call.
double device_fraction(const Crowd& crowd, const Prediction& call, const Demand& demand, const DeviceModel& device);

}  // namespace blastoff
