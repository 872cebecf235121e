// potrs: B = inverse(A) B, from the factor of A.

#include "routines/lapack/triangular_drivers.h"
#include "steps/cholesky.h"

namespace blastoff::cholesky {
namespace {

class Potrs final : public TriangleSolver {
 public:
  explicit Potrs(Arguments& args) : TriangleSolver(args, 2) {}

  void run(Run& run) override {
    const DeviceMatrix factor = run.acquire(a_);
    b_.transform(run, [&](const DeviceMatrix& sides) { blastoff::potrs(run.blas, factor, sides); });
  }
};

}  // namespace

const Descriptor potrs = descriptor_for<Potrs>({Extent::order, Extent::sides});

}  // namespace blastoff::cholesky
