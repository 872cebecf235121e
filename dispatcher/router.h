#pragma once

#include "dispatcher/feedback.h"
#include "dispatcher/reuse_ledger.h"
#include "log/log.h"
#include "prepare/preparer.h"

namespace blastoff {

// Gathers what a decision depends on, and acts on what the decision asks for: the helper, or an open device.
class Router {
 public:
  Router(const Settings& settings, Log& log, Offloader& offloader, Preparer& preparer, Feedback& feedback,
         Presence& presence)
      : settings_(settings),
        log_(log),
        offloader_(offloader),
        preparer_(preparer),
        feedback_(feedback),
        census_(*new Census(presence)) {}

  // Each fills in its part of the note.
  Decision decide(const Request& request, const Job& job, CallerState& caller, bool directs_rounding, Note& note);
  // For a call that the cost model decided. It does not wait.
  void prepare_for(const Request& request, const Decision& decision, const CallerState& caller, Note& note);
  // For a call that is to be offloaded. Returns why it cannot be after all, or null.
  const char* await_device(const Request& request, const Decision& decision, const Note& note,
                           const CallerState& caller);
  // After the call that began to load them.
  void await_drivers() const { offloader_.await_drivers(grace_seconds()); }

 private:
  Crowd crowd_around(CallerState& caller, const Models& models);
  Rentals rentals_of(const Request& request, const Demand& demand, const Models& models, CallerState& caller);
  bool can_track();
  void complete_dry_run(Decision& decision);
  double grace_seconds() const;

  const Settings& settings_;
  Log& log_;
  Offloader& offloader_;
  Preparer& preparer_;
  Feedback& feedback_;
  Census& census_;
  enum class Tracking : std::uint8_t { untried, trying, works, fails };
  std::atomic<Tracking> tracking_{Tracking::untried};
  std::atomic<int> copying_cpus_{1};
  std::atomic<bool> has_offloaded_{false};  // By the cost model.
  std::atomic<bool> has_pretended_to_start_{false};
};

}  // namespace blastoff
