// trtri: the inverse of a triangular matrix.

#include "routines/lapack/triangular_drivers.h"
#include "steps/triangular.h"

namespace blastoff::triangular {
namespace {

class Trtri final : public TriangleInPlace {
 public:
  // A column of the inverse needs the part of the triangle on one side of it. A unit diagonal is not written.
  explicit Trtri(Arguments& args) : TriangleInPlace(args, 1.0 / 6) {
    a_.backwards = !a_.host.lower;
    if (a_.host.form == Form::unit_triangular) a_.lines.diagonal = a_.host.lower ? -1 : 1;
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override { require_regular(a_.host); }

  void run(Run& run) override {
    blastoff::trtri(run.blas, acquire_finite(run, a_, a_.host), x_);
    run.write_all(a_, x_.origin);
  }
};

}  // namespace

const Descriptor trtri = descriptor_for<Trtri>({Extent::order});

}  // namespace blastoff::triangular
