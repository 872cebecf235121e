// gesvd and gesdd: A = U diag(s) V^H. On the device they are one algorithm.

#include "routines/svd/singular_value_solver.h"

namespace blastoff::svd {
namespace {

class Gesvd final : public SingularValueSolver {
 public:
  explicit Gesvd(Arguments& args) : SingularValueSolver(args, args.letter(jobu), args.letter(jobvt)) {
    args.require(args.letter(jobu) != 'o' || args.letter(jobvt) != 'o', jobvt);
    workspace_ = args.workspace((is_complex(args.precision()) ? 3 : 5) * order_);
  }
};

// With job O, gesdd overwrites A with the longer vectors and returns all of the others.
char gesdd_job(const Arguments& args, bool is_longer) {
  return args.letter(jobz) == 'o' && !is_longer ? 'a' : args.letter(jobz);
}

class Gesdd final : public SingularValueSolver {
 public:
  explicit Gesdd(Arguments& args)
      : SingularValueSolver(args, gesdd_job(args, args[m] >= args[n]), gesdd_job(args, args[m] < args[n])) {
    workspace_ = args.workspace(order_ * (is_complex(args.precision()) ? 3 : 5 + (has_vectors() ? 3 * order_ : 0)));
  }
};

}  // namespace

const Descriptor gesdd = descriptor_for<Gesdd>({Extent::rows, Extent::order}, "n");
const Descriptor gesvd = descriptor_for<Gesvd>({Extent::rows, Extent::order}, "nn");

}  // namespace blastoff::svd
