#include "policy/lapack_model.h"

namespace blastoff {
namespace {

// The fit is of the time beyond this share of the product's, so that there is always some left to fit.
constexpr double kLeastShareOfProduct = 0.8;

// Only a reduction's passes over the data grow as fast as the work, so small trials cannot spoil the rate of a
// large factorization.
struct LapackTerms {
  double round_trips;
  double columns;  // Each has a latency.
  double a_bytes;
  double b_bytes;
  double a_bytes_in_panels;
  double b_bytes_in_panels;
  double reread_bytes;
};

TimeFit::Terms lapack_terms(const Workload& load) {
  constexpr double kPanel = 128;
  const double panel_passes = std::min(load.depth, kPanel) / kPanel;
  return TimeFit::terms_of(LapackTerms{.round_trips = 1,
                                       .columns = load.depth,
                                       .a_bytes = load.a_bytes,
                                       .b_bytes = load.b_bytes,
                                       .a_bytes_in_panels = load.a_bytes * panel_passes,
                                       .b_bytes_in_panels = load.b_bytes * panel_passes,
                                       .reread_bytes = load.lapack.reread_bytes});
}

}  // namespace

LapackModel::LapackModel(const std::vector<Timing>& timings, const ProductSeconds& product_seconds) {
  std::map<Kind, std::vector<TimeFit::Sample>> samples;
  for (const auto& [trial, seconds, load] : timings) {
    if (load.family != Family::lapack) continue;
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
