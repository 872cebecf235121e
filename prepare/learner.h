#pragma once

#include <unordered_map>

#include "prepare/model_store.h"

namespace blastoff {

// Compares the program's own calls with what was predicted, and corrects the saved profile where they contradict
// it. The models of this process are left as they are, so that its routes do not depend on a clock.
class Learner {
 public:
  using Report = std::function<void(const std::string&)>;

  // `report` is told of each change.
  Learner(const Settings& settings, ModelStore& models, Report report)
      : settings_(settings), models_(models), report_(std::move(report)) {}

  // For a call that nothing disturbed.
  void note(Route route, const Request& request, int blas_threads, const Forecast& forecast, double seconds);
  // What the call would have taken on the CPU, if this process has seen its like there.
  std::optional<double> seconds_on_cpu(const Request& request, int blas_threads, double work);
  void note_start_up(double predicted_seconds, double seconds);

 private:
  // What has been seen of calls of about one shape. A rate is in seconds for each unit of work.
  struct Tally {
    double best_rate = std::numeric_limits<double>::infinity();
    double saved_rate = 0;
    double weight_seconds = 0;  // The sum of each call's real or predicted time, whichever is greater.
    int calls = 0;
  };

  static bool is_contradicted(Route route, const Tally& tally, const Forecast& forecast);
  void save(Route route, const Request& request, int blas_threads, const Forecast& forecast, double seconds);

  const Settings& settings_;
  ModelStore& models_;
  Report report_;
  std::mutex mutex_;  // Only ever tried, so that neither a fork nor a crowd can hold up a call.
  std::unordered_map<std::size_t, Tally> tallies_;
  int saves_ = 0;
};

}  // namespace blastoff
