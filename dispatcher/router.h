#pragma once

#include "policy/start_up.h"
#include "prepare/models.h"

namespace blastoff {

struct Decision {
  bool offload = false;
  const char* reason = nullptr;
  Forecast forecast{};
  FollowUp follow_up{};
  Shares shares{};
};

// Gives each call its route: by the user's rules, then the cost model, then what start-up would cost. On the way it
// starts the device and calibrates, when those are due.
class Router {
 public:
  Router(const Settings& settings, Models& models, Offloader& offloader, Warn warn);

  // The forecast is filled in at least if `wants_forecast`.
  Decision decide(const Request& request, const Job& job, bool wants_forecast);
  // Returns the seconds that it took.
  double follow_up(const Request& request, const FollowUp& wanted);

 private:
  double calibrate(const Request& request);
  Decision by_cost(const Request& request, const Job& job);
  Decision before_calibration(const Request& request, const Job& job, const Models::Pair& models);
  Decision before_lapack_timing(const Request& request, const Job& job, Decision decision);
  StartUpStep calibration_step(const Prediction& hope) const;
  Decision as_dry_run(Decision decision, double start_up_seconds);

  const Settings& settings_;
  Models& models_;
  Offloader& offloader_;
  Warn warn_;
  std::atomic<bool> cannot_calibrate_{false};
  std::array<std::atomic<bool>, kSignatures.size()> cannot_time_{};  // By operation.
  std::atomic<bool> dry_run_has_started_{false};
};

}  // namespace blastoff
