// ormtr and unmtr: C = op(Q) C or C op(Q), with the Q of hetrd.

#include "routines/qr/reflectors.h"

namespace blastoff::eigen {
namespace {

Index order_of_q(const Arguments& args) { return args[args[side] == kLeft ? m : n]; }

// Q is the identity in its first row and column if A is a lower triangle, and otherwise in its last.
Range reached_by_q(const Arguments& args) {
  const Index count = std::max<Index>(order_of_q(args) - 1, 0);
  return {args[uplo] == kLower && count > 0 ? 1 : 0, count};
}

HostMatrix read_vectors(Arguments& args) {
  const Range rows = reached_by_q(args);
  const Range cols{args[uplo] == kUpper && rows.size > 0 ? 1 : 0, rows.size};
  HostMatrix vectors = args.matrix(a, lda, order_of_q(args), order_of_q(args)).block({rows, cols});
  vectors.diagonal = 0;
  return vectors.with_form(Form::triangular, args[uplo] == kLower);
}

HostMatrix read_c(Arguments& args) {
  const HostMatrix whole = args.matrix(c, ldc, args[m], args[n]);
  return args[side] == kLeft ? whole.row_block(reached_by_q(args)) : whole.col_block(reached_by_q(args));
}

// The Q of a lower triangle is that of a QR factorization. So is the Q of an upper triangle, once its rows and
// columns are reversed.
class Unmtr final : public QApplier {
 public:
  explicit Unmtr(Arguments& args) : QApplier(args, read_vectors(args), read_c(args)) {
    args.workspace(c_.host().cols);
  }

  void plan(StepPlan& plan) override {
    QApplier::plan(plan);
    const bool reverses = !vectors_.host.lower;
    const Index length = reverses ? count() : 0;
    for (Rearrangement* each : {&of_vectors_, &of_tau_, &of_c_}) each->plan(plan, length, length);
    if (!reverses) return;
    plan.add(reversed_.stored, count(), count());
    plan.add(reversed_.tau, count(), 1);
    plan.memory.add(room_for_c_, c_.host().bytes());
  }

  void run(Run& run) override {
    if (vectors_.host.lower) return QApplier::run(run);

    // 1. Q = J R J, where J reverses.
    const Reflectors q = reflectors_.acquire(run, tau_);
    const Permutation backwards = reversal(count());
    of_vectors_.set_order(run.device.uploader, backwards, backwards);
    of_vectors_.copy(q.stored, reversed_.stored);
    of_tau_.set_order(run.device.uploader, backwards, {});
    of_tau_.copy(q.tau, reversed_.tau);
    const Reflectors r = for_own_side(reversed_);

    // 2. C = J op(R) J C
    of_c_.set_order(run.device.uploader, is_left_ ? backwards : Permutation{},
                    is_left_ ? Permutation{} : backwards);
    c_.transform(run, [&](const DeviceMatrix& block) {
      const DeviceMatrix reversed = block.copy_at(room_for_c_);
      of_c_.copy(block.as_stored(), reversed.as_stored());
      qr_.unmqr(r, adjoint_, reversed);
      of_c_.copy(reversed.as_stored(), block.as_stored());
    });
  }

 private:
  Rearrangement of_vectors_;
  Rearrangement of_tau_;
  Rearrangement of_c_;
  Reflectors reversed_;
  DeviceAddress room_for_c_;
};

}  // namespace

const Descriptor unmtr = descriptor_for<Unmtr>({Extent::order, Extent::sides});

}  // namespace blastoff::eigen
