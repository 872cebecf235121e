// sytrs and hetrs: B = inverse(A) B, from the factors of A.

#include "routines/indefinite/factors.h"

namespace blastoff::indefinite {
namespace {

class Sytrs final : public Driver {
 public:
  explicit Sytrs(Arguments& args)
      : order_(args[n]),
        factors_{args.square(form_of(args), order_)},
        pivots_(args.integers(ipiv)),
        b_(args.matrix(b, ldb, order_, args[nrhs])) {}

  Workload workload() const override {
    Workload load =
        linear_workload(2 * substitution_work(order_, b_.host()), Use::reads, factors_.host, order_, b_.host());
    // LAPACK makes two passes over the triangle, column by column.
    load.lapack.serial_bytes = 2 * load.a_bytes;
    return load;
  }

  Operand* keepable_input() override { return &factors_; }

  void plan(StepPlan& plan) override {
    plan.add_products(std::max(order_, b_.host().cols), order_);
    factors_.plan(plan.memory);
    plan.add(l_, order_, order_);
    ldl_.plan(plan, order_, b_.host().cols);
    b_.plan(plan);
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override { links_ = links_of(factors_.host, pivots_); }

  void run(Run& run) override {
    ldl_.unpack(run.device.uploader, run.acquire(factors_), links_, l_.origin);
    b_.transform(run, [&](const DeviceMatrix& sides) { ldl_.solve(sides); });
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override { return b_.repeat_on_cpu(cpu, b, nrhs); }

  void fill_trial() const override {
    fill_trial_factors(factors_.host, pivots_);
    fill_at_random(b_.host());
  }

 private:
  Index order_;
  Operand factors_;
  Integers pivots_;
  RightHandSides b_;
  std::vector<PivotLink> links_;
  DeviceMatrix l_;
  LdlFactors ldl_;
};

}  // namespace

const Descriptor sytrs = descriptor_for<Sytrs>({Extent::order, Extent::sides});
const Descriptor hetrs = descriptor_for<Sytrs>({Extent::order, Extent::sides});

}  // namespace blastoff::indefinite
