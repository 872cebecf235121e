// How long a call will take on each route, from host memory to host memory.
#pragma once

#include "policy/lapack_model.h"
#include "policy/observations.h"

namespace blastoff {

class CpuModel {
 public:
  // Without timings, the CPU is taken to be the fastest that so many threads could be, which errs towards it.
  explicit CpuModel(const CpuProfile& profile);
  static CpuModel assumed(int threads) { return CpuModel({"", "", threads}); }

  double seconds(const Workload& load) const { return modelled_seconds(load) * observations_.correction(load); }
  bool is_calibrated() const { return !profile_.timings.empty(); }
  const LapackModel& lapack() const { return lapack_; }
  const CpuProfile& profile() const { return profile_; }

 private:
  double modelled_seconds(const Workload& load) const;
  double lapack_seconds(const Workload& load) const;

  CpuProfile profile_;
  TimeFit fit_;
  LapackModel lapack_;
  Observations observations_;
};

class DeviceModel {
 public:
  explicit DeviceModel(const DeviceProfile& profile);
  // Until there is a profile: a fast device, so that none is dismissed unmeasured.
  static DeviceModel assumed();

  // Infinite if the device cannot do the precision.
  double seconds(const Workload& load) const { return modelled_seconds(load) * observations_.correction(load); }
  bool is_calibrated() const { return !profile_.timings.empty(); }
  // Its two parts, which overlap, for level 3.
  double kernel_seconds(const Workload& load) const;
  double copying_seconds(const Workload& load) const;
  const LapackModel& lapack() const { return lapack_; }
  void cap_memory(double bytes) { profile_.memory_bytes = std::clamp(bytes, 1.0, profile_.memory_bytes); }
  const DeviceProfile& profile() const { return profile_; }

 private:
  double modelled_seconds(const Workload& load) const;
  double seconds_in_turn(const Workload& load) const;

  DeviceProfile profile_;
  TimeFit fit_;
  LapackModel lapack_;
  Observations observations_;
};

// Who does how much of a call. By default the best device does it all, and nothing is allocated.
struct Shares {
  std::vector<double> devices{};  // Weights, in the order of the devices.
  double cpu = 0;                 // The CPU's fraction of the work.
  bool by_rating = false;         // In place of the weights, when there is no profile of the devices.
  bool spares_cores = false;      // Other callers are working on the CPU, so the copy pool is left asleep.
  ForEachInput<Keeping> keeping{};
  bool copies_little = false;  // The call is expected to need no copy thread.

  bool keeps_an_input() const { return std::ranges::any_of(keeping, leaves_a_copy); }
};

struct Prediction {
  double cpu_seconds = 0;
  double gpu_seconds = 0;
  double least_speed_up = 1;  // A call with a smaller predicted gain stays on the CPU.
  bool is_guess = false;      // For a LAPACK operation that has not been timed on both routes.
  bool fits = true;           // Level 3 always does, in tiles.
  Shares shares{};

  double saving() const { return cpu_seconds - gpu_seconds; }
  // Why the call should stay on the CPU even if the device is open. Null if it should not.
  const char* objection(Index shared_by) const;
};

Prediction predict(const CpuModel& cpu, const DeviceModel& device, const Demand& demand);

inline constexpr const char* kShareTooSlow = "the CPU is predicted to be faster than a share of the device";
inline constexpr const char* kDoesNotFit = "it does not fit in the device's memory";

}  // namespace blastoff
