#pragma once

#include <functional>
#include <map>

#include "policy/profile.h"
#include "policy/time_fit.h"

namespace blastoff {

// The time of a LAPACK call on one route: that of the product with the same work and data, which the level-3 model
// knows at every size, and what the operation's own timings show beyond it.
class LapackModel {
 public:
  using ProductSeconds = std::function<double(const Workload&)>;

  LapackModel() = default;
  // Takes the LAPACK calls among the timings.
  LapackModel(const std::vector<Timing>& timings, const ProductSeconds& product_seconds);

  bool has_timed(const Workload& load) const { return fits_.contains(kind_of(load)); }
  // Empty if the operation has not been timed.
  std::optional<double> seconds(const Workload& load, double product_seconds) const;

 private:
  using Kind = std::pair<Operation, bool>;
  static Kind kind_of(const Workload& load) { return {load.lapack.operation, load.lapack.has_vectors}; }

  std::map<Kind, TimeFit> fits_;
};

}  // namespace blastoff
