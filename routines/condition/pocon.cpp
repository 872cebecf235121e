// pocon: the reciprocal of A's condition number, from its Cholesky factor.

#include "routines/condition/estimator.h"

namespace blastoff::condition {
namespace {

class Pocon final : public Estimator {
 public:
  explicit Pocon(Arguments& args) : Estimator(args, args.square(Form::triangular, args[n]), 2) {}

 private:
  // A is its own adjoint.
  void solve(Run& run, bool /*by_adjoint*/) override {
    const DeviceMatrix l = factors_.device.lower ? factors_.device : factors_.device.adjoint();
    // x = inverse(L^H) inverse(L) x
    substitute(run, l, x_);
    substitute(run, l.adjoint(), x_);
  }
};

}  // namespace

const Descriptor pocon = descriptor_for<Pocon>({Extent::order});

}  // namespace blastoff::condition
