// gesvd and gesdd: A = U diag(s) V^H. On the device they are one algorithm.

#include "routines/lapack/spectral.h"
#include "routines/lapack/trial_input.h"
#include "steps/divide_and_conquer.h"
#include "steps/reduction.h"

namespace blastoff::svd {
namespace {

// A wide matrix is taken as its adjoint, with the two sides exchanged.
class SingularValueSolver : public Driver {
 public:
  Workload workload() const override { return spectral_workload(a_, left_.host(), right_.host()); }

  void plan(StepPlan& plan) override {
    const Index larger_bytes = std::max(a_.bytes(), left_.host().bytes());
    plan.add_products(std::max(a_.rows, order_ + 1), order_);
    conditioning_.plan(plan, a_);
    left_.plan(plan, a_.bytes());
    right_.plan(plan);
    plan.memory.add(tall_, is_tall() ? larger_bytes : 0);
    plan.add(tall_tau_, is_tall() ? order_ : 0, 1);
    plain_copy_.plan(plan);
    reduction_.plan(plan, Reduction::To::bidiagonal, order_);
    bidiagonal_.plan(plan, order_, has_vectors());
    qr_.plan(plan, a_.rows, order_, std::max(order_, left_.host().cols));
  }

  void check_input(CopyPool& pool, Route mode) override { conditioning_.choose(a_, pool, has_vectors(), mode); }

  void run(Run& run) override {
    // 1. A = Q1 R, if A is tall
    const Reflectors q1{gapless(tall_, a_.precision, a_.rows, order_), tall_tau_};
    conditioning_.apply(run, a_, left_.buffer(), is_tall() ? q1.stored : reduction_.matrix());
    if (is_tall()) {
      qr_.geqrf(q1);
      plain_copy_.copy(q1.stored.square({0, order_}).upper(), reduction_.matrix());
    }

    // 2. R = Q B P^H
    reduction_.run();
    if (overwrites_a_) saved_.save(a_, workspace_, run.device.pool);  // The device is still busy.

    // 3. B = X diag(s) Y^T
    values_ = bidiagonal_.values(run.device, reduction_.diagonals(), true);
    for (double& value : values_) value = conditioning_.unscaled(value);
    const auto vectors_of = [&](VectorOutput& output, Side which) {
      return output.host().cols > 0 ? output.start_from(run, bidiagonal_.vectors(which), output.host().cols)
                                    : DeviceMatrix{};
    };
    const DeviceMatrix left = vectors_of(left_, Side::left);
    const DeviceMatrix right = vectors_of(right_, Side::right);

    // 4. V = P Y and U = Q1 Q X. A buffer whose reflectors have been applied is spare.
    if (right.cols > 0) {
      qr_.unmqr(reduction_.p(), false, right);
      right_.download(run, right, conditioning_.ordering().cols, reduction_.adjoint().origin);
    }
    if (left.cols > 0) {
      qr_.unmqr(reduction_.q(), false, left.square({0, order_}));
      if (is_tall()) qr_.unmqr(q1, false, left);
      left_.download(run, left, conditioning_.ordering().rows, is_tall() ? tall_ : reduction_.matrix().origin);
    }
  }

  Index conclude(CopyPool& /*pool*/) override {
    store_reals(values_.data(), s_);
    return 0;
  }

  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_at_random(a_); }

 protected:
  // The jobs are gesvd's letters for U and for V^H.
  SingularValueSolver(Arguments& args, char left_job, char right_job)
      : order_(std::min(args[m], args[n])),
        overwrites_a_(left_job == 'o' || right_job == 'o'),
        a_(args.matrix(a, lda, args[m], args[n])),
        s_(args.real_column(s, order_)) {
    const auto vectors = [&](char job, const Parameter& array, const Parameter& ld, Index length, Index op) {
      const Index wanted = job == 'a' ? length : job == 's' ? order_ : 0;
      const HostMatrix own = args.matrix(array, ld, wanted > 0 ? length : 0, wanted, op);
      return VectorOutput(job == 'o' ? args.view(a, a_.ld, length, order_, op) : own);
    };
    left_ = vectors(left_job, u, ldu, args[m], kNoTranspose);
    right_ = vectors(right_job, vt, ldvt, args[n], kConjugateTranspose);
    if (a_.rows >= a_.cols) return;
    a_ = a_.adjoint();
    std::swap(left_, right_);
  }

  bool has_vectors() const { return left_.host().cols > 0 || right_.host().cols > 0; }

  Index order_;
  HostMatrix workspace_;  // The constructors require the least that any of LAPACK's paths takes.

 private:
  bool is_tall() const { return a_.rows > order_; }

  bool overwrites_a_;
  HostMatrix a_;
  HostMatrix s_;
  VectorOutput left_;
  VectorOutput right_;
  DeviceAddress tall_;
  DeviceMatrix tall_tau_;
  Conditioning conditioning_;
  Rearrangement plain_copy_;
  Reduction reduction_;
  DivideAndConquer bidiagonal_;
  QrSteps qr_;
  SavedInput saved_;
  std::vector<double> values_;
};

class Gesvd final : public SingularValueSolver {
 public:
  explicit Gesvd(Arguments& args) : SingularValueSolver(args, args.letter(jobu), args.letter(jobvt)) {
    args.require(args.letter(jobu) != 'o' || args.letter(jobvt) != 'o', jobvt);
    workspace_ = args.workspace((is_complex(args.precision()) ? 3 : 5) * order_);
  }
};

// With job O, gesdd overwrites A with the longer vectors and returns all of the others.
char gesdd_job(const Arguments& args, bool is_longer) {
  return args.letter(jobz) == 'o' && !is_longer ? 'a' : args.letter(jobz);
}

class Gesdd final : public SingularValueSolver {
 public:
  explicit Gesdd(Arguments& args)
      : SingularValueSolver(args, gesdd_job(args, args[m] >= args[n]), gesdd_job(args, args[m] < args[n])) {
    workspace_ = args.workspace(order_ * (is_complex(args.precision()) ? 3 : 5 + (has_vectors() ? 3 * order_ : 0)));
  }
};

}  // namespace

const Descriptor gesdd = descriptor_for<Gesdd>({Extent::rows, Extent::order}, "n");
const Descriptor gesvd = descriptor_for<Gesvd>({Extent::rows, Extent::order}, "nn");

}  // namespace blastoff::svd
