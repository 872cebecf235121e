// gecon: the reciprocal of A's condition number, from its LU factors.

#include "routines/condition/estimator.h"

namespace blastoff::condition {
namespace {

// The interchanges do not change the norm of the inverse, so they are left out.
class Gecon final : public Estimator {
 public:
  explicit Gecon(Arguments& args) : Estimator(args, args.matrix(a, lda, args[n], args[n]), 2) {}

 private:
  void solve(Run& run, bool by_adjoint) override {
    const DeviceMatrix l = factors_.device.unit_lower();
    const DeviceMatrix u = factors_.device.upper();
    // x = inverse(U) inverse(L) x, or x = inverse(L^H) inverse(U^H) x
    substitute(run, by_adjoint ? u.adjoint() : l, x_);
    substitute(run, by_adjoint ? l.adjoint() : u, x_);
  }
};

}  // namespace

const Descriptor gecon = descriptor_for<Gecon>({Extent::order});

}  // namespace blastoff::condition
