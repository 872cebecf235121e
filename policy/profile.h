// What calibration measured. A profile holds timings, not a model of them, so that any later model can use it.
#pragma once

#include <optional>
#include <set>

#include "core/trial.h"
#include "policy/workload.h"

namespace blastoff {

inline constexpr Index kLargestTimedSize = Index{1} << 24;

struct Timing {
  Trial trial;
  double seconds;
  Workload workload{};  // Follows from the trial, so it is not stored.
};

// Empty for a trial that a profile may not have.
using WorkloadOf = std::optional<Workload> (*)(const Trial&);

struct CpuProfile {
  std::string processor;
  std::string library;
  int threads = 1;
  std::vector<Timing> timings{};   // Empty until the library has been calibrated.
  std::vector<Timing> observed{};  // Calls of real programs that contradicted the model, oldest first.
};

// Of the GEMM kernel, on data that is already on the device. Zero if the device cannot do the precision.
struct KernelSpeed {
  static constexpr Index kTile = 128;

  double flops = 0;
  double tile_flops = 0;  // With an output of one tile, which leaves most of a device idle.
};

// A device that takes parts of calls beside the first. Its link is taken to be as fast as the first's.
struct PartnerProfile {
  std::string name;
  double single_flops = 0;
  double double_flops = 0;
};

struct DeviceProfile {
  std::string name;
  std::string identity;  // The driver and the kernels. If it changes, the timings no longer hold.
  double start_up_seconds = 0;
  double memory_bytes = 0;
  KernelSpeed single_speed{};
  KernelSpeed double_speed{};
  std::vector<Timing> timings{};  // Empty until the device has been calibrated.
  std::vector<PartnerProfile> partners{};
  std::vector<Timing> observed{};          // As the CPU's.
  double observed_at = 0;                  // When the last was added, in Unix time.
  double copy_bytes_per_second = 0;        // A low estimate, which stands in for the timings.
  double memory_bytes_per_second = 400e9;  // Of its own memory. The default is for a profile that does not say.
  std::set<RoutineId> compiled{};          // The representatives whose kernels are in the cache.

  const KernelSpeed& speed(Precision precision) const { return is_double(precision) ? double_speed : single_speed; }
  // The rate of this device and then of each partner.
  std::vector<double> all_flops(Precision precision) const;
};

struct Profile {
  std::optional<CpuProfile> cpu{};
  std::optional<DeviceProfile> device{};
};

std::string format_profile(const Profile& profile);
// Throws with the cause.
Profile parse_profile(std::string_view text, WorkloadOf workload_of_trial);
// A whole profile, from a file or by the name of an installed one. Throws with the file and the cause.
Profile read_profile(const std::string& file_or_name, const std::string& own_folder, WorkloadOf workload_of_trial);

}  // namespace blastoff
