// sytrf and hetrf: A = L D L^H or U D U^H. sysv and hesv: the same, and then B = inverse(A) B.

#include "routines/indefinite/factors.h"
#include "routines/lapack/spectral.h"
#include "steps/bunch_kaufman.h"

namespace blastoff::indefinite {
namespace {

// An interchange brings elements of the first columns into the last, so the CPU cannot go on from columns that are
// partly written. After a fault it starts again, from a copy of A.
class Sytrf : public Driver {
 public:
  explicit Sytrf(Arguments& args)
      : order_(args[n]),
        a_{args.square(form_of(args), order_), Access::update},
        pivots_(args.integers(ipiv)),
        workspace_(args.workspace(1)) {}

  Workload workload() const override { return workload_with_sides({}); }

  void plan(StepPlan& plan) override {
    plan.add_products(order_, BunchKaufmanKernels::kPanelWidth);
    plan_factors(plan);
  }

  void run(Run& run) override { factor(run); }

  Index conclude(CopyPool& /*pool*/) override {
    for (Index i = 0; i < order_; ++i) pivots_.set(i, words_.data()[i]);
    return status(BunchKaufmanKernels::kInfo);
  }

  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_at_random(a_.host); }

 protected:
  Workload workload_with_sides(const HostMatrix& sides) const {
    constexpr double kStepsForColumn = 4;  // Two launches, each with a search.
    const double work = elimination_work(a_.host, order_) / 2 + 2 * substitution_work(order_, sides);
    Workload load = linear_workload(work, Use::factors, a_.host, order_, sides);
    // Each panel reads and writes the rest of the triangle, which is a third of it on average.
    const double panels = load.depth / BunchKaufmanKernels::kMostSteps;
    load.lapack = {.steps = kStepsForColumn * load.depth, .reread_bytes = panels * 2 * load.a_bytes / 3};
    return load;
  }

  void plan_factors(StepPlan& plan) {
    a_.plan(plan.memory);
    bunch_kaufman_.plan(plan, order_);
  }

  // Returns the factors on the device.
  DeviceMatrix factor(Run& run) {
    // 1. A = L D L^H
    const DeviceMatrix factors = bunch_kaufman_.factor(acquire_finite_triangle(run, a_));
    saved_.save(a_.host, workspace_, run.device.pool);  // The device is still busy.

    // 2. The pivots wait in host memory until nothing can fail.
    words_.resize(static_cast<std::size_t>(bunch_kaufman_.pivots().rows));
    run.fetch(bunch_kaufman_.pivots(), [this](const Block& block, const HostMatrix& staged) {
      std::copy_n(as_words(staged), block.rows.size, words_.begin() + block.rows.begin);
    });
    if (status(BunchKaufmanKernels::kOverflowed) != 0) throw Declined("the factors overflow");

    // 3. L and D overwrite A.
    run.download(Download::copying(factors, a_.host));
    return factors;
  }

  Index status(BunchKaufmanKernels::Status word) const { return words_.data()[order_ + word]; }
  Integers found_pivots() { return {reinterpret_cast<std::byte*>(words_.data())}; }

  Index order_;
  Operand a_;

 private:
  Integers pivots_;
  HostMatrix workspace_;
  BunchKaufman bunch_kaufman_;
  SavedInput saved_;
  std::vector<std::int32_t> words_;
};

class Sysv final : public Sytrf {
 public:
  explicit Sysv(Arguments& args) : Sytrf(args), b_(args.matrix(b, ldb, order_, args[nrhs])) {}

  Workload workload() const override { return workload_with_sides(b_.host()); }

  void plan(StepPlan& plan) override {
    plan.add_products(std::max(order_, b_.host().cols), order_);
    plan_factors(plan);
    ldl_.plan(plan, order_, b_.host().cols);
    b_.plan(plan);
  }

  void run(Run& run) override {
    const DeviceMatrix factors = factor(run);
    if (status(BunchKaufmanKernels::kInfo) != 0) return;
    ldl_.unpack(run.device.uploader, factors, links_of(a_.host, found_pivots()), a_.device.origin);
    b_.transform(run, [&](const DeviceMatrix& sides) { ldl_.solve(sides); });
  }

  // A is as it was by now, so the CPU factors it again.
  Index finish_on_cpu(const CpuLapack& cpu) const override { return b_.repeat_on_cpu(cpu, b, nrhs); }

  void fill_trial() const override {
    Sytrf::fill_trial();
    fill_at_random(b_.host());
  }

 private:
  RightHandSides b_;
  LdlFactors ldl_;
};

}  // namespace

const Descriptor sytrf = descriptor_for<Sytrf>({Extent::order});
const Descriptor hetrf = descriptor_for<Sytrf>({Extent::order});
const Descriptor sysv = descriptor_for<Sysv>({Extent::order, Extent::sides});
const Descriptor hesv = descriptor_for<Sysv>({Extent::order, Extent::sides});

}  // namespace blastoff::indefinite
