// sytrd and hetrd: A = Q T Q^H, where T is real and tridiagonal. The reflectors of Q overwrite A.

#include "routines/lapack/spectral.h"
#include "routines/lapack/trial_input.h"
#include "steps/reduction.h"

namespace blastoff::eigen {
namespace {

// LAPACK reduces an upper triangle from its last column. That is the reduction of a lower triangle, on the matrix
// with its rows and columns reversed. The caller gets Q, so A is not reordered in any other way.
class Hetrd final : public Driver {
 public:
  explicit Hetrd(Arguments& args)
      : order_(args[n]),
        count_(std::max<Index>(order_ - 1, 0)),
        a_(args.square(Form::hermitian, order_)),
        d_(args.real_column(d, order_)),
        e_(args.real_column(e, count_)),
        tau_(args.column(tau, count_)),
        workspace_(args.workspace(1)) {}

  Workload workload() const override {
    Workload load = spectral_workload(a_);
    load.c_bytes = load.a_bytes;
    return load;
  }

  void plan(StepPlan& plan) override {
    plan.add_products(order_ + 1, order_);
    plan.memory.add(room_, a_.bytes());
    conditioning_.plan(plan, a_);
    reduction_.plan(plan, Reduction::To::tridiagonal, order_);
    restoration_.plan(plan, order_, order_);
  }

  void check_input(CopyPool& pool, Route /*mode*/) override {
    const Permutation order = a_.lower ? Permutation{} : reversal(order_);
    conditioning_.choose_scale(a_, pool, {order, order});
  }

  void run(Run& run) override {
    // 1. A = Q T Q^H
    conditioning_.apply(run, a_, room_, reduction_.matrix());
    reduction_.run();
    saved_.save(a_, workspace_, run.device.pool);  // The device is still busy.

    // 2. The reflectors go beyond T's two diagonals.
    DeviceAddress reflectors = reduction_.matrix().origin;
    if (!a_.lower) {
      restoration_.set_order(run.device.uploader, conditioning_.ordering().rows, conditioning_.ordering().cols);
      restoration_.copy(reduction_.matrix(), gapless(room_, a_.precision, order_, order_));
      reflectors = room_;
    }
    HostMatrix beyond = a_.with_form(Form::triangular, a_.lower);
    beyond.diagonal = a_.lower ? -2 : 2;
    run.download(Download::copying(beyond.copy_at(reflectors), beyond));

    // 3. T and tau wait in host memory until nothing can fail.
    memory_.resize(static_cast<std::size_t>(3 * order_));
    run.download(Download::copying(reduction_.diagonals(), results().col_block({kDiagonal, 2})));
    if (count_ > 0) run.download(Download::copying(reduction_.q().tau, results().block({{0, count_}, {kTau, 1}})));
  }

  Index conclude(CopyPool& /*pool*/) override {
    const auto result = [&](Index step, Result which) {
      return load_scalar(a_.precision, results().at(step, which));
    };
    const auto store_in_t = [&](double scaled, const HostMatrix& vector, Index place, Index row, Index col) {
      store_scalar(vector.precision, vector.at(place, 0), conditioning_.unscaled(scaled));
      store_scalar(a_.precision, a_.at(row, col), conditioning_.unscaled(scaled));
    };
    for (Index step = 0; step < order_; ++step) {
      const Index j = a_.lower ? step : count_ - step;  // The column that the step reduced.
      store_in_t(result(step, kDiagonal).real(), d_, j, j, j);
      if (step == count_) break;
      const Index beside = a_.lower ? j + 1 : j - 1;
      const Index place = std::min(j, beside);
      store_in_t(result(step, kOffDiagonal).real(), e_, place, beside, j);
      store_scalar(a_.precision, tau_.at(place, 0), result(step, kTau));
    }
    return 0;
  }

  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_at_random(a_); }

 private:
  enum Result : Index { kDiagonal, kOffDiagonal, kTau };
  // A column for each result, and a row for each step.
  HostMatrix results() { return {reinterpret_cast<std::byte*>(memory_.data()), a_.precision, order_, 3, order_}; }

  Index order_;
  Index count_;  // The number of reflectors.
  HostMatrix a_;
  HostMatrix d_;
  HostMatrix e_;
  HostMatrix tau_;
  HostMatrix workspace_;
  DeviceAddress room_;  // For A as the caller has it.
  Conditioning conditioning_;
  Reduction reduction_;
  Rearrangement restoration_;
  SavedInput saved_;
  std::vector<Scalar> memory_;
};

}  // namespace

const Descriptor hetrd = descriptor_for<Hetrd>({Extent::order});

}  // namespace blastoff::eigen
