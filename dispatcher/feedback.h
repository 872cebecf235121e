#pragma once

#include "dispatcher/caller_state.h"
#include "prepare/learner.h"

namespace blastoff {

// Passes the timings of the program's calls on to the profile and to the backlog.
class Feedback {
 public:
  Feedback(const Settings& settings, ModelStore& models, Backlog& backlog, Presence& presence,
           Learner::Report report)
      : settings_(settings),
        models_(models),
        backlog_(backlog),
        presence_(presence),
        learner_(settings, models, std::move(report)) {}

  // For a call that the thread's CallWatch is timing.
  void after_cpu(const Request& request, const Note& note, CallerState& caller);
  void after_device(const Request& request, const Note& note, const Outcome& outcome, CallerState& caller);
  void after_start_up(const Request& request, double seconds, const CallerState& caller);

  // What such a call has really taken on the CPU, or else the prediction.
  double seconds_saved_from(const Request& request, const Note& note) {
    return learner_.seconds_on_cpu(request, note.blas_threads, note.forecast.work)
        .value_or(note.forecast.cpu_seconds);
  }

 private:
  bool has_device_to_itself(const CallerState& caller) const;

  const Settings& settings_;
  ModelStore& models_;
  Backlog& backlog_;
  Presence& presence_;
  Learner learner_;
};

}  // namespace blastoff
