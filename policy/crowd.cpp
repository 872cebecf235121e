#include "policy/crowd.h"

namespace blastoff {
namespace {

constexpr double kGainOfLanes = 1.3;
constexpr double kUnaidedCopyRate = 6e9;  // In bytes a second.
constexpr double kLeastGainOfBoth = 1.3;

double bytes_of(const Demand& demand) {
  return sum_over_workloads(demand.load,
                            [](const Workload& load) { return load.a_bytes + load.b_bytes + load.c_bytes; });
}

}  // namespace

bool is_medium(const Demand& demand) { return bytes_of(demand) <= kMediumCallBytes; }

// Each rate is the whole crowd's, in calls a second.
double device_fraction(const Crowd& crowd, const Prediction& call, const Demand& demand,
                       const DeviceModel& device) {
  const auto rivals = static_cast<double>(crowd.rivals());
  // A driver runs one process at a time. Within a process, launches and waits overlap, but arithmetic does not.
  const bool overlaps = crowd.processes == 1 && is_medium(demand);
  const double arithmetic = sum_over_workloads(demand.load, [&](const Workload& load) {
    return 2 * load.real_work / device.profile().speed(load.precision).flops;
  });
  const double on_device =
      1 / std::max(call.gpu_seconds / (overlaps ? kGainOfLanes : 1), std::min(arithmetic, call.gpu_seconds));
  const double on_cpu = rivals / call.cpu_seconds;

  // When the CPU works too, a call is copied by its own threads alone, and its caller does nothing else meanwhile.
  const double unaided_seconds = call.gpu_seconds + bytes_of(demand) / kUnaidedCopyRate;
  const double lanes = overlaps ? kLanes : static_cast<double>(crowd.processes);
  const double device_part = std::min(on_device, std::min(lanes, rivals) / unaided_seconds);
  const double on_both = device_part + (rivals - device_part * unaided_seconds) / call.cpu_seconds;

  // LAPACK's long chains of launches, and its steps on the host, crawl when every core is taken.
  if (demand.lapack_load() == nullptr && on_both > kLeastGainOfBoth * std::max(on_device, on_cpu))
    return device_part / on_both;
  return on_device > call.least_speed_up * on_cpu ? 1 : 0;
}

}  // namespace blastoff
