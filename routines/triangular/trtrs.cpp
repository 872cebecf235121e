// trtrs: B = inverse(op(A)) B, for a triangular A.

#include "routines/lapack/triangular_drivers.h"

namespace blastoff::triangular {
namespace {

class Trtrs final : public TriangleSolver {
 public:
  explicit Trtrs(Arguments& args) : TriangleSolver(args, 1), op_(args[trans]) {}

  std::optional<ThinTask> thin_form() const override {
    return b_.solved_by(a_.host, apply_op(op_, a_.host)).if_thin();
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override { require_regular(a_.host); }

  void run(Run& run) override {
    const DeviceMatrix triangle = apply_op(op_, run.acquire(a_));
    b_.transform(run, [&](const DeviceMatrix& sides) { run.blas.solve(triangle, sides); });
  }

 private:
  Index op_;
};

}  // namespace

const Descriptor trtrs = descriptor_for<Trtrs>({Extent::order, Extent::sides});

}  // namespace blastoff::triangular
