// dsgesv and zcgesv: X = inverse(A) B, by LU in single precision and iterative refinement.

#include "routines/lu/pivots.h"
#include "routines/mixed/refiner.h"

namespace blastoff::mixed {
namespace {

class Lu final : public Factorization {
 public:
  explicit Lu(Integers pivots) : pivots_(pivots) {}

  double work(const HostMatrix& matrix) const override { return elimination_work(matrix, matrix.rows); }
  void plan(StepPlan& plan, Index order) override { steps_.plan(plan, order); }
  void factor(Run& run, const DeviceMatrix& matrix) override {
    steps_.getrf(matrix, {});
    lu::download_pivots(run, steps_, pivots_);
  }
  const char* fault_of(Scalar pivot) const override { return pivot == 0.0 ? kSingular : nullptr; }
  void solve(const DeviceMatrix& factors, const DeviceMatrix& sides) override {
    steps_.getrs(factors, kNoTranspose, sides);
  }

 private:
  Integers pivots_;
  LuSteps steps_;
};

class Zcgesv final : public Refiner {
 public:
  explicit Zcgesv(Arguments& args)
      : Refiner(args, args.matrix(a, lda, args[n], args[n]), single_lu_, double_lu_),
        single_lu_(args.integers(ipiv)),
        double_lu_(args.integers(ipiv)) {}

 private:
  Lu single_lu_;
  Lu double_lu_;
};

}  // namespace

const Descriptor zcgesv = descriptor_for<Zcgesv>({Extent::order, Extent::sides});

}  // namespace blastoff::mixed
