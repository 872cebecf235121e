// getrf: P A = L U. gesv: the same, and then B = inverse(A) B.

#include "routines/lapack/linear.h"
#include "routines/lu/pivots.h"
#include "steps/lu.h"

namespace blastoff::lu {
namespace {

class Getrf : public Driver {
 public:
  explicit Getrf(Arguments& args, const Parameter& rows = m)
      : a_(args.matrix(a, lda, args[rows], args[n])), pivots_(args.integers(ipiv)) {}

  Workload workload() const override {
    return linear_workload(elimination_work(a_.host, order()), Use::factors, a_.host, order());
  }
  std::vector<Operation> needs_on_cpu() const override { return {Operation::getrf}; }

  void plan(StepPlan& plan) override { plan_with_sides(plan, 0); }

  void run(Run& run) override {
    a_.check = std::bind_front(&BadPivot::watch, &zero_pivot_);
    const auto acquire = [&](Range cols) { run.acquire(a_.col_block(cols)); };
    // The pivots go first, since the columns are of no use without them.
    const auto write = [&](Range cols) {
      download_pivots(run, lu_, pivots_);
      run.write(a_, cols);
    };
    lu_.getrf(a_.device, {acquire, write});
  }

  Index conclude(CopyPool& /*pool*/) override { return zero_pivot_.info(); }

  // The written columns have had the device's later swaps too. The CPU may choose others.
  Index finish_on_cpu(const CpuLapack& cpu) const override {
    const HostMatrix& factors = a_.host;
    const Range right = a_.unwritten();
    if (right.size == 0) return zero_pivot_.info_for(factors);
    const Range left{0, std::min(right.begin, order())};
    const Range below = Range::between(left.end(), factors.rows);
    const Range later = Range::between(left.end(), order());
    swap_rows(factors.col_block(left), pivots_, later, true);
    swap_rows(factors.col_block(right), pivots_, left, false);
    // U12 = inverse(L11) A12, and A22 -= L21 U12
    cpu.solve(factors.square(left).unit_lower(), factors.block({left, right}));
    cpu.subtract_product(factors.block({below, left}), factors.block({left, right}), factors.block({below, right}));

    cpu.call(Operation::getrf, below.size, right.size, factors.block({below, right}),
             pivots_.from(later.begin).address);
    for (Index row = later.begin; row < later.end(); ++row) pivots_.set(row, pivots_[row] + later.begin);
    swap_rows(factors.col_block(left), pivots_, later, false);
    return zero_pivot_.info_for(factors);
  }

  void fill_trial() const override { fill_at_random(a_.host); }

 protected:
  Index order() const { return std::min(a_.host.rows, a_.host.cols); }

  void plan_with_sides(StepPlan& plan, Index sides) {
    plan.add_products(std::max({a_.host.rows, a_.host.cols, sides}), order());
    a_.plan(plan.memory);
    lu_.plan(plan, order());
  }

  Overwritten a_;
  Integers pivots_;
  BadPivot zero_pivot_;
  LuSteps lu_;
};

class Gesv final : public Getrf {
 public:
  explicit Gesv(Arguments& args) : Getrf(args, n), b_(args.matrix(b, ldb, args[n], args[nrhs]), zero_pivot_) {}

  Workload workload() const override {
    return linear_workload(elimination_work(a_.host, order()) + 2 * substitution_work(order(), b_.host()),
                           Use::factors, a_.host, order(), b_.host());
  }
  std::vector<Operation> needs_on_cpu() const override { return {Operation::getrf, Operation::getrs}; }

  void plan(StepPlan& plan) override {
    plan_with_sides(plan, b_.host().cols);
    b_.plan(plan);
  }

  void run(Run& run) override {
    Getrf::run(run);
    b_.transform(run, [&](const DeviceMatrix& sides) { lu_.getrs(a_.device, kNoTranspose, sides); });
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    if (const Index singular = Getrf::finish_on_cpu(cpu)) return singular;
    return cpu.call(Operation::getrs, kNoTranspose, order(), b_.unwritten().cols, a_.host, pivots_.address,
                    b_.unwritten());
  }

  void fill_trial() const override {
    Getrf::fill_trial();
    fill_at_random(b_.host());
  }

 private:
  RightHandSides b_;
};

}  // namespace

const Descriptor getrf = descriptor_for<Getrf>({Extent::rows, Extent::order});
const Descriptor gesv = descriptor_for<Gesv>({Extent::order, Extent::sides});

}  // namespace blastoff::lu
