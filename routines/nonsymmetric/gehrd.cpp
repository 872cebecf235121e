// gehrd: A = Q H Q^H, where H is Hessenberg. orghr and unghr: Q, from its reflectors.

#include "routines/nonsymmetric/schur_solver.h"
#include "routines/qr/reflectors.h"

namespace blastoff::nonsymmetric {
namespace {

// Both routines overwrite A, which is triangular outside the rows and columns from `ilo` to `ihi`.
class HessenbergDriver : public Driver {
 public:
  void roll_back() noexcept override { saved_.restore(); }

 protected:
  explicit HessenbergDriver(Arguments& args)
      : order_(args[n]),
        a_(args.matrix(a, lda, order_, order_)),
        tau_(args.column(tau, std::max<Index>(0, order_ - 1))) {
    const Index first = args.within(ilo, 1, std::max<Index>(1, order_), 1);
    active_ = Range::between(first - 1, args.within(ihi, std::min(first, order_), order_, order_));
  }

  Index order_;
  HostMatrix a_;
  HostMatrix tau_;
  Range active_;
  SavedInput saved_;
};

class Gehrd final : public HessenbergDriver {
 public:
  explicit Gehrd(Arguments& args) : HessenbergDriver(args) { args.workspace(order_); }

  Workload workload() const override { return hessenberg_workload(a_, active_.size); }

  void plan(StepPlan& plan) override {
    plan.add_products(order_, order_);
    reduction_.plan(plan, order_);
  }

  void run(Run& run) override {
    acquire_finite(run, {a_, Access::read, reduction_.matrix()}, a_);
    reduction_.run(active_);
    run.download(Download::copying(reduction_.tau().row_block({0, tau_.rows}), tau_));
    saved_.overwrite(run, a_, reduction_.matrix());
  }

  void fill_trial() const override { fill_at_random(a_); }

 private:
  HessenbergReduction reduction_;
};

class Unghr final : public HessenbergDriver {
 public:
  explicit Unghr(Arguments& args) : HessenbergDriver(args), count_(std::max<Index>(0, active_.size - 1)) {
    args.workspace(count_);
    const Range cols{active_.begin, count_};
    vectors_.host = a_.block({{cols.begin + 1, count_}, cols}).with_form(Form::triangular, true);
    vectors_.host.diagonal = 0;
    given_tau_.host = tau_.row_block(cols);
  }

  Workload workload() const override {
    return linear_workload(factoring_work(vectors_.host), Use::overwrites, a_, count_);
  }

  void plan(StepPlan& plan) override {
    plan.add_products(order_, order_);
    reflectors_.plan(plan, vectors_, false);
    given_tau_.plan(plan.memory);
    plan.add(q_, order_, order_);
    qr_.plan(plan, count_, count_, count_);
    plain_copy_.plan(plan);
  }

  void run(Run& run) override {
    blastoff::unghr(run.blas, qr_, plain_copy_, reflectors_.acquire(run, given_tau_), active_, q_);
    saved_.overwrite(run, a_, q_);
  }

  void fill_trial() const override {
    fill_near_identity(vectors_.host);
    fill_tau(tau_);
  }

 private:
  Index count_;
  Operand vectors_;
  Operand given_tau_;
  ReflectorMatrix reflectors_;
  DeviceMatrix q_;
  QrSteps qr_;
  Rearrangement plain_copy_;
};

}  // namespace

const Descriptor gehrd = descriptor_for<Gehrd>({Extent::order});
const Descriptor unghr = descriptor_for<Unghr>({Extent::order});

}  // namespace blastoff::nonsymmetric
