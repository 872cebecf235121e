// lauum: the triangle L becomes that of L^H L, or U that of U U^H.

#include "routines/lapack/triangular_drivers.h"
#include "steps/rearrangement.h"
#include "steps/triangular.h"

namespace blastoff::cholesky {
namespace {

class Lauum final : public TriangleInPlace {
 public:
  // A line of the product needs the triangle from that line on.
  explicit Lauum(Arguments& args) : TriangleInPlace(args, 1.0 / 6) {
    a_.lines = a_.host.as_lower().with_form(Form::hermitian, true);
  }

  void plan(StepPlan& plan) override {
    TriangleInPlace::plan(plan);
    plain_copy_.plan(plan);
  }

  void run(Run& run) override {
    const DeviceMatrix triangle = acquire_finite(run, a_, a_.host).as_lower();
    // X = L with zeros above, and A = X^H X
    plain_copy_.copy(triangle, x_);
    blastoff::lauum(run.blas, x_, triangle);
    run.write_all(a_, triangle.origin);
  }

 private:
  Rearrangement plain_copy_;
};

}  // namespace

const Descriptor lauum = descriptor_for<Lauum>({Extent::order});

}  // namespace blastoff::cholesky
