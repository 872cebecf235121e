// trcon: the reciprocal of a triangular matrix's condition number.

#include "gpu_kernels/vector/row_sum_kernel.h"
#include "routines/condition/estimator.h"

namespace blastoff::condition {
namespace {

class Trcon final : public Estimator {
 public:
  explicit Trcon(Arguments& args) : Estimator(args, args.square(Form::triangular, args[n]), 1) {}

  void plan(StepPlan& plan) override {
    Estimator::plan(plan);
    row_sums_ = plan.kernels<RowSumKernel>();
  }

 private:
  // The caller gives no norm. The 1-norm is the infinity norm of the transpose.
  double prepare(Run& run) override {
    row_sums_->sum_rows(run.blas.next(), wants_infinity_norm_ ? factors_.device : factors_.device.transpose(), x_);
    return std::ranges::max(fetch_x(run), {}, [](Scalar sum) { return sum.real(); }).real();
  }

  void solve(Run& run, bool by_adjoint) override {
    substitute(run, by_adjoint ? factors_.device.adjoint() : factors_.device, x_);
  }

  RowSumKernel* row_sums_ = nullptr;
};

}  // namespace

const Descriptor trcon = descriptor_for<Trcon>({Extent::order});

}  // namespace blastoff::condition
