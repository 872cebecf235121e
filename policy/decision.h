// The route of one call. The library and the command ask the same function.
#pragma once

#include "policy/settings.h"
#include "policy/start_up.h"

namespace blastoff {

// The cost models for one CPU library and thread count. Unless both have been measured, both are assumed: beside a
// slow device an assumed CPU would always win, and never be measured.
struct Models {
  const CpuModel* cpu = nullptr;
  const DeviceModel* device = nullptr;
  int threads = 1;

  bool is_measured() const { return cpu != nullptr && device != nullptr; }
  double start_up_seconds() const;
};

// What deciding may wish were prepared.
enum class Wish : std::uint8_t {
  nothing,
  count_ranks,    // Count those on this rank's device. A guess would give a first run routes of its own.
  probe_cache,    // Whether a profile could be saved.
  calibrate,      // Measure whichever of the two models is missing.
  time_routine,   // Add a LAPACK routine's timings to both.
  check_profile,  // Compare the profile with the device that opens.
  load_drivers,   // In the background.
  open_device,    // The same, once they are loaded.
};

// What one thread has missed for want of an open device and of a profile.
struct Accounts {
  StartUpAccount start_up;
  CalibrationAccount calibration;
};

// Everything beside the settings and the call on which a route depends.
struct Situation {
  Models models{};
  Accounts accounts{};
  const char* device_obstacle = nullptr;  // Why no device can be used any more.
  const char* ends_early = nullptr;       // Why the CPU will do far less than the work.
  bool is_early = false;                  // As in Request.
  bool needs_profile_check = false;       // The models have not been compared with the open device yet.
  bool directs_rounding = false;          // The caller has set a mode that no kernel has.
  bool calibration_has_failed = false;
  bool timing_has_failed = false;  // Whether this routine could not be timed.
  // Empty until they have been wished for.
  std::optional<Index> sharing_ranks{};
  std::optional<bool> can_save_profile{};
  // For this call already.
  bool has_tried_calibrating = false;
  bool has_tried_timing = false;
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

  // If there is a first wish, the call is to be decided afresh once that is granted, and the rest does not count.
  Wish first = Wish::nothing;
  Wish before_call = Wish::nothing;
  Wish after_call = Wish::nothing;
};

// By the user's rules, then the cost model, then what start-up would cost. It has no side effects.
Decision decide(const Settings& settings, const Routine& routine, const Demand& demand, const Situation& situation);

}  // namespace blastoff
