// gees and geesx: A = Z T Z^H, where T is a Schur form and overwrites A.

#include "routines/nonsymmetric/schur_solver.h"

namespace blastoff::nonsymmetric {
namespace {

// Scaling would leave Z no longer unitary, so A is only permuted.
class Gees final : public SchurSolver {
 public:
  explicit Gees(Arguments& args)
      : SchurSolver(args, 'p',
                    args.letter(jobvs) == 'v' ? SchurIteration::Wanted::vectors : SchurIteration::Wanted::form),
        sorts_(args.letter(sort) == 's'),
        vectors_(read_vectors(args, jobvs, vs, ldvs)),
        selected_out_(args.integers(sdim)) {
    args.workspace((is_complex(args.precision()) ? 2 : 3) * order_);
    if (!args.has(sense)) return;
    args.require(sorts_ || args.letter(sense) == 'n', sense);
    if (!is_complex(args.precision())) args.at_least(liwork, 1);
  }

  // The caller's function may raise an error by longjmp, or need the caller's thread.
  const char* cpu_only() const override { return sorts_ ? "sorting the eigenvalues is not offloaded" : nullptr; }

  void run(Run& run) override {
    find_form(run);
    if (vectors_.cols > 0) write_in_given_order(run, schur_.vectors(), vectors_);
    overwrite_with_form(run);
  }

  Index conclude(CopyPool& pool) override {
    selected_out_.set(0, 0);
    return SchurSolver::conclude(pool);
  }

 private:
  bool sorts_;
  HostMatrix vectors_;
  Integers selected_out_;
};

}  // namespace

const Descriptor gees = descriptor_for<Gees>({Extent::order}, "n");
const Descriptor geesx = descriptor_for<Gees>({Extent::order}, "n");

}  // namespace blastoff::nonsymmetric
