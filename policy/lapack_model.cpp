#include "policy/lapack_model.h"

namespace blastoff {
namespace {

// The fit is of the time beyond this share of the product's, so that there is always some left to fit.
constexpr double kLeastShareOfProduct = 0.8;

// A round trip, a latency for each column, and passes over the data. Only those of a reduction grow as fast as the
// work, so small trials cannot spoil the rate of a large factorization.
TimeFit::Terms lapack_terms(const Workload& load) {
  constexpr double kPanel = 128;
  const double panel_passes = std::min(load.depth, kPanel) / kPanel;
  return {1,
          load.depth,
          load.a_bytes,
          load.b_bytes,
          load.a_bytes * panel_passes,
          load.b_bytes * panel_passes,
          load.lapack.reread_bytes};
}

}  // namespace

LapackModel::LapackModel(const std::vector<Timing>& timings, const ProductSeconds& product_seconds) {
  std::map<Kind, std::vector<TimeFit::Sample>> samples;
  for (const auto& [trial, seconds] : timings) {
    if (!routine(trial.routine).is_lapack()) continue;
    const Workload load = workload_of(trial);
    const double beyond = std::max(seconds - kLeastShareOfProduct * product_seconds(load), seconds / 10);
    samples[kind_of(load)].push_back({load, lapack_terms(load), beyond});
  }
  for (const auto& [kind, own] : samples) fits_.emplace(kind, TimeFit(own));
}

std::optional<double> LapackModel::seconds(const Workload& load, double product_seconds) const {
  const auto fit = fits_.find(kind_of(load));
  if (fit == fits_.end()) return {};
  return kLeastShareOfProduct * product_seconds +
         fit->second.sum(lapack_terms(load)) * fit->second.correction(load);
}

}  // namespace blastoff
