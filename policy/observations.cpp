#include "policy/observations.h"

#include <cmath>

namespace blastoff {

Observations::Observations(const std::vector<Timing>& observed,
                           const std::function<double(const Workload&)>& modelled_seconds) {
  for (const auto& [trial, seconds, load] : observed) {
    const double logarithm = std::log(seconds / modelled_seconds(load));
    if (std::isfinite(logarithm)) errors_.push_back({load, TimeFit::position_of(load), logarithm});
  }
}

// Shepard's interpolation. An observation has half its effect where every size is twice its own.
double Observations::correction(const Workload& load) const {
  if (errors_.empty() || load.products > 1) return 1;
  const TimeFit::Position here = TimeFit::position_of(load);
  double weights = 0.5;  // For "no error".
  double logarithm = 0;
  for (const Error& error : errors_) {
    if (!are_of_a_kind(error.workload, load)) continue;
    const double spread = 0.01 + TimeFit::squared_distance(here, error.position);
    weights += 1 / (spread * spread);
    logarithm += error.logarithm / (spread * spread);
  }
  return std::exp(logarithm / weights);
}

bool are_of_a_kind(const Workload& a, const Workload& b) {
  return a.family == b.family && a.lapack.operation == b.lapack.operation &&
         a.lapack.has_vectors == b.lapack.has_vectors;
}

// Their sizes are within about a fifth.
bool are_alike(const Workload& a, const Workload& b) {
  return are_of_a_kind(a, b) && TimeFit::squared_distance(TimeFit::position_of(a), TimeFit::position_of(b)) < 0.1F;
}

}  // namespace blastoff
