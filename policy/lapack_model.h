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

  bool has_timed(Operation operation) const { return fits_.contains(operation); }
  // Empty if the operation has not been timed.
  std::optional<double> seconds(const Factorization& task, double product_seconds) const;

 private:
  std::map<Operation, TimeFit> fits_;
};

}  // namespace blastoff
