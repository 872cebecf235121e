// sygst and hegst: A becomes the matrix of the standard eigenproblem, given the Cholesky factor of B.

#include <cmath>

#include "host/magnitudes.h"
#include "routines/eigen/generalization.h"
#include "routines/lapack/linear.h"

namespace blastoff::eigen {
namespace {

class Hegst final : public Driver {
 public:
  explicit Hegst(Arguments& args)
      : pencil_(read_pencil(args)),
        order_(args[n]),
        a_{args.square(Form::hermitian, order_)},
        factor_{read_definite(args)} {}

  Workload workload() const override {
    return linear_workload(substitution_work(order_, a_.host), Use::reads, factor_.host, order_, a_.host);
  }

  void plan(StepPlan& plan) override {
    plan.add_products(order_, order_);
    a_.plan(plan.memory);
    factor_.plan(plan.memory);
    standard_form_.plan(plan, pencil_, order_);
  }

  void check_input(CopyPool& pool, Route /*mode*/) override {
    require_regular(factor_.host);
    if (std::isinf(line_sizes(a_.host, pool).largest)) throw Declined(kNotFinite);
  }

  void run(Run& run) override {
    const DeviceMatrix matrix = run.acquire(a_);
    saved_.overwrite(run, a_.host, standard_form_.reduce(matrix, acquire_finite(run, factor_, factor_.host)));
  }

  void roll_back() noexcept override { saved_.restore(); }

  void fill_trial() const override {
    fill_at_random(a_.host);
    fill_near_identity(factor_.host);
  }

 private:
  Pencil pencil_;
  Index order_;
  Operand a_;
  Operand factor_;
  StandardForm standard_form_;
  SavedInput saved_;
};

}  // namespace

const Descriptor hegst = descriptor_for<Hegst>({Extent::order});

}  // namespace blastoff::eigen
