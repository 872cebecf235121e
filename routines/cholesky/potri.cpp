// potri: the inverse of A, from its factor.

#include "routines/lapack/triangular_drivers.h"
#include "steps/triangular.h"

namespace blastoff::cholesky {
namespace {

class Potri final : public TriangleInPlace {
 public:
  // A line of the inverse needs the factor from that line on.
  explicit Potri(Arguments& args) : TriangleInPlace(args, 1.0 / 3) {
    a_.lines = a_.host.as_lower().with_form(Form::hermitian, true);
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override { require_regular(a_.host); }

  void run(Run& run) override {
    const DeviceMatrix factor = acquire_finite(run, a_, a_.host).as_lower();
    // X = inverse(L), and inverse(A) = X^H X
    trtri(run.blas, factor, x_);
    blastoff::lauum(run.blas, x_, factor);
    run.write_all(a_, factor.origin);
  }
};

}  // namespace

const Descriptor potri = descriptor_for<Potri>({Extent::order});

}  // namespace blastoff::cholesky
