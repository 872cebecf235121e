// The route of one call. The library and the command ask the same function.
#pragma once

#include "policy/reuse.h"
#include "policy/settings.h"
#include "policy/start_up.h"

namespace blastoff {

// The cost models for one CPU library and thread count. A model that is null is assumed.
struct Models {
  const CpuModel* cpu = nullptr;
  const DeviceModel* device = nullptr;
  int threads = 1;

  bool is_measured() const { return cpu != nullptr && device != nullptr; }
  bool is_calibrated() const { return is_measured() && cpu->is_calibrated() && device->is_calibrated(); }
  double start_up_seconds() const;
};

// What must be found out before a call can be decided.
enum class Wish : std::uint8_t {
  nothing,
  count_ranks,   // Count those on this rank's device. A guess would give a first run routes of its own.
  calibrate,     // Measure whichever of the two models is missing.
  time_routine,  // Add a LAPACK routine's timings to both.
};

// What a thread's earlier calls add to a decision.
struct Accounts {
  StartUpAccount start_up;
  double reuse_allowance = kFirstAllowanceSeconds;
  double device_turns = 0.99;  // In a crowd, each call adds its fraction of a turn on the device.
};

// Everything beside the settings and the call on which a route depends.
struct Situation {
  Models models{};
  Accounts accounts{};
  Crowd crowd{};
  Rentals rentals{};
  int copying_cpus = 1;
  const char* device_obstacle = nullptr;  // Why no device can be used any more.
  const char* objection = nullptr;        // Why the cost model does not hold for this call.
  // Why the routine's kernels are not to be had, or null. Without a model of the device, it must be set.
  const char* lacks_kernels = nullptr;
  bool is_early = false;                 // As in Request.
  bool directs_rounding = false;         // The caller has set a mode that no kernel has.
  bool waits_to_prepare = false;         // The process compiles and measures for itself, within calls.
  bool may_calibrate = false;            // It has neither failed to, nor tried for this call.
  bool may_time_routine = false;         // The same.
  std::optional<Index> sharing_ranks{};  // Empty until they have been wished for.
};

// What was expected of a call, for the log.
struct Forecast {
  double work = 0;
  double cpu_seconds = 0;
  double gpu_seconds = 0;
  bool is_measured = false;    // Whether the profile behind it is.
  bool would_offload = false;  // In a dry run.
  double start_up_seconds = 0;
};

struct Decision {
  bool offload = false;
  bool needs_models = false;     // Whether the rules left the route to the cost model.
  const char* reason = nullptr;  // For people. It lives as long as the settings.
  Forecast forecast{};
  Shares shares{};
  Accounts accounts{};  // The thread's accounts, with this call added.

  ForEachInput<double> rent_seconds{};  // To add to the rentals.
  double hoped_gpu_seconds = 0;         // The forecast, were the inputs that repeat kept.
  double missed_seconds = 0;            // What an open device would have saved.
  bool starts_device = false;           // In the background, while the call runs on the CPU.
  bool lacks_kernels = false;
  bool lacks_timings = false;
  // If there is a wish, the call is to be decided afresh once that is granted, and the rest does not count.
  Wish wish = Wish::nothing;
};

// By the user's rules, then the cost model, then what start-up would cost. It has no side effects.
Decision decide(const Settings& settings, const Routine& routine, const Demand& demand, const Situation& situation);

}  // namespace blastoff
