#pragma once

#include <functional>

#include "policy/profile.h"
#include "policy/time_fit.h"

namespace blastoff {

// Corrects a model by the calls of real programs. Those are few, but they are the calls that will come again, so an
// observation overrules the model at its own shape and fades with distance.
class Observations {
 public:
  Observations() = default;
  Observations(const std::vector<Timing>& observed, const std::function<double(const Workload&)>& modelled_seconds);

  // A factor for the modelled time.
  double correction(const Workload& load) const;

 private:
  struct Error {
    Workload workload;
    TimeFit::Position position;
    double logarithm;
  };
  std::vector<Error> errors_;
};

// Whether the two are of one family of routines, or of one LAPACK operation.
bool are_of_a_kind(const Workload& a, const Workload& b);
// Whether an observation of the one should replace that of the other.
bool are_alike(const Workload& a, const Workload& b);

}  // namespace blastoff
