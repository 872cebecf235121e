#include "policy/reuse.h"

#include <cmath>

namespace blastoff {
namespace {

// In bytes a second.
constexpr double kHashRateOfCpu = 5e9;
constexpr double kMostHashRate = 70e9;
constexpr double kScanRate = 3e12;
constexpr double kHashedUploadRate = 35e9;
constexpr double kVectorCopyRate = 6e9;

constexpr double kSecondsToSetUp = 1.2e-3;  // A buffer, and protecting the pages.
constexpr double kSecondsToWakePool = 100e-6;
constexpr double kThinRoundTripSeconds = 60e-6;
constexpr double kSecondsForSolvedRow = 0.2e-6;
// The allowance bounds what buying too soon can lose, so an input need not earn all of its price.
constexpr double kShareOfPriceToEarn = 1.0 / 3;
constexpr double kLeastGainOfCopy = 1.1;

double check_seconds(double bytes, Keeping keeping, int cpus) {
  if (keeping == Keeping::tracked) return bytes / kScanRate;
  return kSecondsToWakePool + bytes / std::min(kMostHashRate, kHashRateOfCpu * cpus);
}

double resident_seconds(const DeviceModel& device, const Demand& demand, const Prediction& usual,
                        const ForEachInput<Keeping>& keeping, int cpus) {
  double kept_bytes = 0;
  double seconds = 0;
  for (std::size_t i = 0; i < keeping.size(); ++i) {
    if (!leaves_a_copy(keeping[i])) continue;
    kept_bytes += stored_bytes(demand.inputs[i]);
    seconds += check_seconds(stored_bytes(demand.inputs[i]), keeping[i], cpus);
  }
  if (kept_bytes == 0) return usual.gpu_seconds;

  const DeviceProfile& profile = device.profile();
  return seconds + sum_over_workloads(demand.load, [&](Workload load) {
           if (demand.thin) {
             // The kernels reach about three quarters of the bandwidth, and a quarter of GEMM's speed.
             const double reading =
                 static_cast<double>(demand.inputs[0].bytes()) / (0.75 * profile.memory_bytes_per_second);
             return kThinRoundTripSeconds + demand.thin->vector_bytes / kVectorCopyRate +
                    demand.thin->solved_rows * kSecondsForSolvedRow +
                    std::max(reading, 8 * load.real_work / profile.speed(load.precision).flops);
           }
           // A kept matrix is still packed, in the usual panels.
           constexpr double kSecondsForPanel = 25e-6;
           load.a_bytes = std::max(0.0, load.a_bytes + load.b_bytes - kept_bytes);
           load.b_bytes = 0;
           return device.seconds(load) + 3 * kept_bytes / profile.memory_bytes_per_second +
                  std::min(kept_bytes / 0x3p20, 32.0) * kSecondsForPanel;
         });
}

}  // namespace

double uploading_seconds(const HostMatrix& input) { return stored_bytes(input) / kHashedUploadRate; }

// Each page faults once, and huge pages are split.
double rewriting_seconds(const HostMatrix& tracked) { return stored_bytes(tracked) / 3e9; }

ReusePlan plan_reuse(const DeviceModel& device, const Demand& demand, const Prediction& usual,
                     const Rentals& rentals, int cpus, bool may_buy) {
  const auto seconds_with = [&](const ForEachInput<Keeping>& keeping) {
    return resident_seconds(device, demand, usual, keeping, cpus);
  };
  const double without = std::min(usual.cpu_seconds, usual.gpu_seconds);
  ReusePlan plan;
  ForEachInput<Keeping> best{};
  for (std::size_t i = 0; i < rentals.size(); ++i) {
    if (!rentals[i]) continue;
    const Rental& rental = *rentals[i];
    plan.keeping[i] = Keeping::if_there;
    if (rental.repeats == 0 || !rental.has_room || std::isinf(usual.gpu_seconds)) continue;

    const auto alone = [i](Keeping keeping) {
      ForEachInput<Keeping> only{};
      only[i] = keeping;
      return only;
    };
    best[i] = rental.can_be_tracked ? Keeping::tracked : Keeping::hashed;
    plan.rent_seconds[i] = std::max(0.0, without - seconds_with(alone(best[i])));
    const double rent = rental.rent_seconds + plan.rent_seconds[i];
    // The upload overlaps nothing, but takes the place of the one that the usual route would make.
    const double upload = uploading_seconds(demand.inputs[i]);
    const double price =
        leaves_a_copy(rental.kept) ? 0 : kSecondsToSetUp + std::max(upload, usual.gpu_seconds - without);
    if (price > 0 &&
        (!may_buy || rent < kShareOfPriceToEarn * price || rental.repeats < (usual.gpu_seconds > without ? 2 : 1)))
      continue;
    const bool tracks =
        rental.can_be_tracked && (!rental.was_rewritten || rent >= rewriting_seconds(demand.inputs[i]));
    const Keeping keeping = tracks ? Keeping::tracked : Keeping::hashed;
    if (seconds_with(alone(keeping)) * kLeastGainOfCopy > usual.gpu_seconds) continue;
    plan.keeping[i] = keeping;
    plan.price_seconds += price;
  }
  plan.gpu_seconds = seconds_with(plan.keeping);
  plan.hoped_seconds = seconds_with(best);
  plan.saving_seconds = without - plan.gpu_seconds;
  return plan;
}

// A thin call is all upload, so hashing on the way adds little. Any other would lose its overlap.
ForEachInput<Keeping> keeping_by_rule(const Demand& demand, const Rentals& rentals) {
  constexpr Index kRepeatsAfterRewriting = 4;
  ForEachInput<Keeping> keeping{};
  for (std::size_t i = 0; i < rentals.size(); ++i) {
    if (!rentals[i]) continue;
    const Rental& rental = *rentals[i];
    const bool is_kept = rental.has_room && (rental.repeats > 0 || (demand.thin && !rental.was_rewritten));
    const bool tracks =
        rental.can_be_tracked && rental.repeats >= (rental.was_rewritten ? kRepeatsAfterRewriting : 1);
    keeping[i] = !is_kept ? Keeping::if_there : tracks ? Keeping::tracked : Keeping::hashed;
  }
  return keeping;
}

}  // namespace blastoff
