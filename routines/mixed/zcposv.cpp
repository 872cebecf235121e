// dsposv and zcposv: X = inverse(A) B, by Cholesky in single precision and iterative refinement.

#include "routines/cholesky/indefinite.h"
#include "routines/mixed/refiner.h"
#include "steps/cholesky.h"

namespace blastoff::mixed {
namespace {

class Cholesky final : public Factorization {
 public:
  double work(const HostMatrix& matrix) const override { return elimination_work(matrix, matrix.rows) / 2; }
  void plan(StepPlan& plan, Index /*order*/) override {
    blas_ = &plan.blas;
    kernel_ = plan.kernels<CholeskyKernel>();
  }
  void factor(Run& /*run*/, const DeviceMatrix& matrix) override { potrf(*blas_, *kernel_, matrix.as_lower(), {}); }
  const char* fault_of(Scalar pivot) const override { return pivot.real() > 0 ? nullptr : cholesky::kIndefinite; }
  void solve(const DeviceMatrix& factors, const DeviceMatrix& sides) override { potrs(*blas_, factors, sides); }

 private:
  DeviceBlas* blas_ = nullptr;
  CholeskyKernel* kernel_ = nullptr;
};

class Zcposv final : public Refiner {
 public:
  explicit Zcposv(Arguments& args)
      : Refiner(args, args.square(Form::hermitian, args[n]), single_cholesky_, double_cholesky_) {}

  const char* ends_early() const override { return cholesky::fails_at_once(a_.host); }

 private:
  Cholesky single_cholesky_;
  Cholesky double_cholesky_;
};

}  // namespace

const Descriptor zcposv = descriptor_for<Zcposv>({Extent::order, Extent::sides});

}  // namespace blastoff::mixed
