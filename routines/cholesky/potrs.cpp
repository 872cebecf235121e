// potrs: B = inverse(A) B, from the factor of A.

#include "routines/lapack/triangular_drivers.h"
#include "steps/cholesky.h"

namespace blastoff::cholesky {
namespace {

class Potrs final : public TriangleSolver {
 public:
  explicit Potrs(Arguments& args) : TriangleSolver(args, 2) {}

  std::optional<ThinTask> thin_form() const override {
    const HostMatrix lower = a_.host.lower ? a_.host : a_.host.adjoint();
    return b_.solved_by(a_.host, lower, lower.adjoint()).if_thin();
  }

  void run(Run& run) override {
    const DeviceMatrix factor = run.acquire(a_);
    b_.transform(run, [&](const DeviceMatrix& sides) { blastoff::potrs(run.blas, factor, sides); });
  }
};

}  // namespace

const Descriptor potrs = descriptor_for<Potrs>({Extent::order, Extent::sides});

}  // namespace blastoff::cholesky
