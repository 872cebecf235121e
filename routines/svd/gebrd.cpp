// gebrd: A = Q B P^H, where B is real and bidiagonal. The reflectors of Q and P overwrite A.

#include "routines/lapack/spectral.h"
#include "routines/lapack/trial_input.h"
#include "steps/reduction.h"

namespace blastoff::svd {
namespace {

class Gebrd final : public Driver {
 public:
  explicit Gebrd(Arguments& args)
      : a_(args.matrix(a, lda, args[m], args[n])),
        order_(std::min(a_.rows, a_.cols)),
        d_(args.real_column(eigen::d, order_)),
        e_(args.real_column(eigen::e, std::max<Index>(order_ - 1, 0))),
        left_tau_(args.column(tauq, order_)),
        right_tau_(args.column(taup, order_)) {
    args.workspace(std::max(a_.rows, a_.cols));
  }

  Workload workload() const override {
    Workload load = spectral_workload(a_.square({0, order_}));
    load.c_bytes = load.a_bytes;
    return load;
  }
  const char* cpu_only() const override {
    return a_.rows != a_.cols ? "only a square matrix is offloaded" : nullptr;
  }

  void plan(StepPlan& plan) override {
    plan.add_products(order_ + 1, order_);
    conditioning_.plan(plan, a_);
    reduction_.plan(plan, Reduction::To::bidiagonal, order_);
    plan.add(room_, order_, order_);
    plain_copy_.plan(plan);
  }

  // The caller gets Q and P, so A is not reordered.
  void check_input(CopyPool& pool, Route /*mode*/) override { conditioning_.choose_scale(a_, pool, {}); }

  void run(Run& run) override {
    conditioning_.apply(run, a_, room_.origin, reduction_.matrix());
    reduction_.run();
    plain_copy_.copy(reduction_.adjoint().adjoint(), room_);
    saved_.save(a_, {}, run.device.pool);  // The device is still busy.

    // Q's reflectors go below the diagonal, and the adjoints of P's beyond the superdiagonal.
    for (const bool is_left : {true, false}) {
      HostMatrix part = a_.with_form(Form::triangular, is_left);
      part.diagonal = is_left ? -1 : 2;
      run.download(Download::copying(part.copy_at((is_left ? reduction_.matrix() : room_).origin), part));
    }
    run.download(Download::copying(reduction_.q().tau, left_tau_));
    if (order_ > 1) run.download(Download::copying(reduction_.p().tau, right_tau_.row_block({0, order_ - 1})));
    memory_.resize(static_cast<std::size_t>(2 * order_));
    diagonals_ = run.download_now(reduction_.diagonals(), memory_.data());
  }

  Index conclude(CopyPool& /*pool*/) override {
    for (const Index side : {0, 1}) {
      const HostMatrix& vector = side == 0 ? d_ : e_;
      for (Index i = 0; i < vector.rows; ++i) {
        const double element = conditioning_.unscaled(load_scalar(a_.precision, diagonals_.at(i, side)).real());
        store_reals(&element, vector.row_block({i, 1}));
        store_scalar(a_.precision, a_.at(i, i + side), element);
      }
    }
    store_scalar(a_.precision, right_tau_.at(order_ - 1, 0), 0);
    return 0;
  }

  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_at_random(a_); }

 private:
  HostMatrix a_;
  Index order_;
  HostMatrix d_;
  HostMatrix e_;
  HostMatrix left_tau_;
  HostMatrix right_tau_;
  Conditioning conditioning_;
  Reduction reduction_;
  Rearrangement plain_copy_;
  DeviceMatrix room_;
  SavedInput saved_;
  std::vector<Scalar> memory_;
  HostMatrix diagonals_;
};

}  // namespace

const Descriptor gebrd = descriptor_for<Gebrd>({Extent::order, Extent::order});

}  // namespace blastoff::svd
