// syev, syevd, syevr and their Hermitian forms: A = Z diag(w) Z^H. On the device they are one algorithm.

#include "routines/lapack/spectral.h"
#include "routines/lapack/trial_input.h"
#include "steps/divide_and_conquer.h"
#include "steps/reduction.h"

namespace blastoff::eigen {
namespace {

class Eigensolver : public Driver {
 public:
  Workload workload() const override { return spectral_workload(a_, z_.host()); }

  void plan(StepPlan& plan) override {
    plan.add_products(order_ + 1, order_);
    conditioning_.plan(plan, a_);
    z_.plan(plan, a_.bytes());
    reduction_.plan(plan, Reduction::To::tridiagonal, order_);
    tridiagonal_.plan(plan, order_, has_vectors_);
    qr_.plan(plan, order_, order_, order_);
  }

  void check_input(CopyPool& pool, Route mode) override { conditioning_.choose(a_, pool, has_vectors_, mode); }

  void run(Run& run) override {
    // 1. A = Q T Q^H
    conditioning_.apply(run, a_, z_.buffer(), reduction_.matrix());
    reduction_.run();
    if (z_.host().origin == a_.origin) saved_.save(a_, workspace_, run.device.pool);  // The device is still busy.

    // 2. T = Y diag(w) Y^T
    values_ = tridiagonal_.values(run.device, reduction_.diagonals(), false);
    for (double& value : values_) value = conditioning_.unscaled(value);
    chosen_ = choose(values_);
    if (!has_vectors_ || chosen_.size == 0) return;

    // 3. Z = Q Y
    const DeviceMatrix vectors =
        z_.start_from(run, tridiagonal_.vectors(Side::right).col_block(chosen_), chosen_.size);
    qr_.unmqr(reduction_.q(), false, vectors);
    z_.download(run, vectors, conditioning_.ordering().rows, reduction_.matrix().origin);
  }

  Index conclude(CopyPool& /*pool*/) override {
    store_reals(values_.data() + chosen_.begin, w_.row_block({0, chosen_.size}));
    return 0;
  }

  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_at_random(a_); }

 protected:
  // The vectors overwrite A, unless a driver says otherwise.
  explicit Eigensolver(Arguments& args)
      : order_(args[n]),
        has_vectors_(args.letter(jobz) == 'v'),
        a_(args.square(Form::hermitian, order_)),
        w_(args.real_column(w, order_)),
        z_(has_vectors_ ? a_.with_form(Form::general) : HostMatrix{}) {}

  // The places of the wanted eigenvalues among them all, which ascend.
  virtual Range choose(const std::vector<double>& /*values*/) const { return {0, order_}; }

  Index order_;
  bool has_vectors_;
  HostMatrix a_;
  HostMatrix w_;
  VectorOutput z_;
  HostMatrix workspace_;
  Range chosen_;

 private:
  Conditioning conditioning_;
  Reduction reduction_;
  DivideAndConquer tridiagonal_;
  QrSteps qr_;
  SavedInput saved_;
  std::vector<double> values_;
};

class Heev final : public Eigensolver {
 public:
  explicit Heev(Arguments& args) : Eigensolver(args) {
    workspace_ = args.workspace((is_complex(args.precision()) ? 2 : 3) * order_ - 1);
  }
};

class Heevd final : public Eigensolver {
 public:
  explicit Heevd(Arguments& args) : Eigensolver(args) {
    const Index size = order_ > 1 ? order_ : 0;
    const bool divides = has_vectors_ && size > 0;
    if (is_complex(args.precision())) {
      workspace_ = args.workspace(divides ? 2 * size + size * size : size + 1);
      args.at_least(lrwork, divides ? 1 + 5 * size + 2 * size * size : size);
    } else {
      workspace_ = args.workspace(divides ? 1 + 6 * size + 2 * size * size : 2 * size + 1);
    }
    args.at_least(liwork, divides ? 3 + 5 * size : 1);
  }
};

class Heevr final : public Eigensolver {
 public:
  explicit Heevr(Arguments& args)
      : Eigensolver(args), places_{0, order_}, found_(args.integers(m_found)), support_(args.integers(isuppz)) {
    const char kind = order_ > 0 ? args.letter(range) : 'a';
    if (kind == 'v') {
      interval_ = {args.real_number(vl), args.real_number(vu)};
      args.require(interval_->above < interval_->up_to, vu);
    } else if (kind == 'i') {
      const Index first = args.integers(il)[0];
      const Index last = args.integers(iu)[0];
      args.require(first >= 1 && first <= last && last <= order_, iu);
      if (!args.bad_argument()) places_ = Range::between(first - 1, last);
    }
    z_ = VectorOutput(args.matrix(z, ldz, has_vectors_ ? order_ : 0, has_vectors_ ? places_.size : 0));
    workspace_ = args.workspace((is_complex(args.precision()) ? 2 : 26) * order_);
    if (is_complex(args.precision())) args.at_least(lrwork, 24 * order_);
    args.at_least(liwork, 10 * order_);
  }

  Workload workload() const override {
    Workload load = Eigensolver::workload();
    load.lapack.share_of_vectors = interval_ ? 0 : extent(places_.size) / extent(order_);
    return load;
  }

  Index conclude(CopyPool& pool) override {
    found_.set(0, chosen_.size);
    // LAPACK gives the support only with the whole spectrum.
    const bool has_support = z_.host().cols == order_ && !interval_;
    for (Index i = 0; i < 2 * order_ && has_support; ++i) support_.set(i, i % 2 == 0 ? 1 : order_);
    return Eigensolver::conclude(pool);
  }

 private:
  struct Interval {
    double above;
    double up_to;
  };

  Range choose(const std::vector<double>& values) const override {
    const auto count_up_to = [&](double bound) { return std::ranges::upper_bound(values, bound) - values.begin(); };
    return interval_ ? Range::between(count_up_to(interval_->above), count_up_to(interval_->up_to)) : places_;
  }

  Range places_;
  std::optional<Interval> interval_;
  Integers found_;
  Integers support_;
};

}  // namespace

const Descriptor heev = descriptor_for<Heev>({Extent::order}, "n");
const Descriptor heevd = descriptor_for<Heevd>({Extent::order}, "n");
const Descriptor heevr = descriptor_for<Heevr>({Extent::order}, "n");

}  // namespace blastoff::eigen
