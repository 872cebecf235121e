// getrs: B = inverse(op(A)) B, from the factors of A.

#include "routines/lapack/linear.h"
#include "routines/lu/pivots.h"
#include "steps/lu.h"

namespace blastoff::lu {
namespace {

class Getrs final : public Driver {
 public:
  explicit Getrs(Arguments& args)
      : op_(args[trans]),
        order_(args[n]),
        factors_{args.matrix(a, lda, order_, order_)},
        pivots_(args.integers(ipiv)),
        b_(args.matrix(b, ldb, order_, args[nrhs])) {}

  Workload workload() const override {
    return linear_workload(2 * substitution_work(order_, b_.host()), Use::reads, factors_.host, order_, b_.host());
  }

  Operand* keepable_input() override { return &factors_; }

  std::optional<ThinTask> thin_form() const override {
    const HostMatrix& factors = factors_.host;
    ThinTask task = op_ == kNoTranspose ? b_.solved_by(factors, factors.unit_lower(), factors.upper())
                                        : b_.solved_by(factors, apply_op(op_, factors.upper()),
                                                       apply_op(op_, factors.unit_lower()));
    task.pivots = pivots_;
    task.undoes_pivots = op_ != kNoTranspose;
    return task.if_thin();
  }

  void plan(StepPlan& plan) override {
    plan.add_products(std::max(order_, b_.host().cols), order_);
    factors_.plan(plan.memory);
    b_.plan(plan);
    lu_.plan(plan, order_);
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override { require_pivots_in_range(pivots_, order_); }

  void run(Run& run) override {
    run.device.uploader.push(lu_.pivots(), [this](const Block& block, const HostMatrix& staged) {
      for (Index i = 0; i < block.rows.size; ++i)
        as_words(staged)[i] = static_cast<std::int32_t>(pivots_[block.rows.begin + i] - 1);
    });
    const DeviceMatrix factors = run.acquire(factors_);
    b_.transform(run, [&](const DeviceMatrix& sides) { lu_.getrs(factors, op_, sides); });
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override { return b_.repeat_on_cpu(cpu, b, nrhs); }

  void fill_trial() const override {
    fill_near_identity(factors_.host);
    fill_pivots(pivots_, order_);
    fill_at_random(b_.host());
  }

 private:
  Index op_;
  Index order_;
  Operand factors_;
  Integers pivots_;
  RightHandSides b_;
  LuSteps lu_;
};

}  // namespace

const Descriptor getrs = descriptor_for<Getrs>({Extent::order, Extent::sides});

}  // namespace blastoff::lu
