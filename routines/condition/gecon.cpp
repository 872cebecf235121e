// gecon: the reciprocal of A's condition number, from its LU factors.

#include "routines/condition/estimator.h"

namespace blastoff::condition {
namespace {

// The interchanges do not change the norm of the inverse, so they are left out.
class Gecon final : public Estimator {
 public:
  explicit Gecon(Arguments& args)
      : Estimator(args, args.matrix(a, lda, args[n], args[n]), 2),
        workspace_(args.column(work, (is_complex(args.precision()) ? 2 : 4) * args[n])) {}

  // LAPACK's own latdf takes the workspace's second n elements for a null vector of A.
  Index conclude(CopyPool& pool) override {
    for (Index i = 0; i < x_.rows; ++i)
      store_scalar(workspace_.precision, workspace_.at(x_.rows + i, 0), of_inverse_.product.data()[i]);
    return Estimator::conclude(pool);
  }

 private:
  void solve(Run& run, bool by_adjoint) override {
    const DeviceMatrix l = factors_.device.unit_lower();
    const DeviceMatrix u = factors_.device.upper();
    // x = inverse(U) inverse(L) x, or x = inverse(L^H) inverse(U^H) x
    substitute(run, by_adjoint ? u.adjoint() : l, x_);
    substitute(run, by_adjoint ? l.adjoint() : u, x_);
  }

  HostMatrix workspace_;
};

}  // namespace

const Descriptor gecon = descriptor_for<Gecon>({Extent::order});

}  // namespace blastoff::condition
