// How long a call will take on each route, from host memory to host memory.
#pragma once

#include "policy/lapack_model.h"

namespace blastoff {

class CpuModel {
 public:
  explicit CpuModel(const CpuProfile& profile);
  // Until there is a profile: the fastest that so many threads could be, so that no start-up is risked too soon.
  static CpuModel assumed(int threads);

  double seconds(const Workload& load) const;
  const LapackModel& lapack() const { return lapack_; }
  const CpuProfile& profile() const { return profile_; }

 private:
  explicit CpuModel(const TimeFit::Terms& weights) : fit_(weights) {}
  double lapack_seconds(const Workload& load) const;

  CpuProfile profile_;
  TimeFit fit_;
  LapackModel lapack_;
};

class DeviceModel {
 public:
  explicit DeviceModel(const DeviceProfile& profile);
  // Until there is a profile: a fast device, so that none is dismissed unmeasured.
  static DeviceModel assumed();

  // Infinite if the device cannot do the precision.
  double seconds(const Workload& load) const;
  // Its two parts, which overlap, for level 3.
  double kernel_seconds(const Workload& load) const;
  double copying_seconds(const Workload& load) const;
  const LapackModel& lapack() const { return lapack_; }
  void cap_memory(double bytes) { profile_.memory_bytes = std::clamp(bytes, 1.0, profile_.memory_bytes); }
  const DeviceProfile& profile() const { return profile_; }

 private:
  DeviceModel(DeviceProfile profile, const TimeFit::Terms& weights) : profile_(std::move(profile)), fit_(weights) {}
  double seconds_in_turn(const Workload& load) const;

  DeviceProfile profile_;
  TimeFit fit_;
  LapackModel lapack_;
};

// Who does how much of a call. By default the best device does it all, and nothing is allocated.
struct Shares {
  std::vector<double> devices{};  // Weights, in the order of the devices.
  double cpu = 0;                 // The CPU's fraction of the work.
  bool by_rating = false;         // In place of the weights, when there is no profile of the devices.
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

inline constexpr const char* kDoesNotFit = "it does not fit in the device's memory";

}  // namespace blastoff
