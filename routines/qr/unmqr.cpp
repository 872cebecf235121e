// ormqr and unmqr: C = op(Q) C or C op(Q). ormlq, unmlq and gemqrt: the same, with the Q of gelqf and of geqrt.

#include "routines/qr/reflectors.h"

namespace blastoff::qr {
namespace {

HostMatrix read_vectors(Arguments& args, const Parameter& array, const Parameter& ld, Stored stored) {
  const Index length = args[args[side] == kLeft ? m : n];
  args.require(args[k] <= length, k);
  return args.matrix(array, ld, length, args[k], static_cast<Index>(stored)).with_form(Form::triangular, true);
}

template <Stored kStored>
class Unmqr final : public QApplier {
 public:
  explicit Unmqr(Arguments& args)
      : QApplier(args, read_vectors(args, a, lda, kStored), args.matrix(c, ldc, args[m], args[n])) {
    args.workspace(c_.host().cols);
  }
};

// The diagonals of T's blocks are tau, and the rest of T follows from V. So the device chooses its own blocks,
// which are far wider than callers'.
class Gemqrt final : public QApplier {
 public:
  explicit Gemqrt(Arguments& args)
      : QApplier(args, read_vectors(args, v, ldv, Stored::in_columns), args.matrix(c, ldc, args[m], args[n])),
        t_(args.matrix(t, ldt, args.block_size(nb, count()), count())) {
    args.gapless(work, t_.rows, c_.host().cols);
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override {
    gathered_.resize(static_cast<std::size_t>(count()));
    tau_.host.origin = reinterpret_cast<std::byte*>(gathered_.data());
    for (Index j = 0; j < count(); ++j)
      store_scalar(t_.precision, tau_.host.at(j, 0), load_scalar(t_.precision, t_.at(j % t_.rows, j)));
  }

  void fill_trial() const override {
    fill_near_identity(vectors_.host);
    fill_at_random(t_, 1 / static_cast<double>(vectors_.host.rows));
    for (Index j = 0; j < count(); ++j) fill_tau(t_.block({{j % t_.rows, 1}, {j, 1}}));
    fill_at_random(c_.host());
  }

 private:
  HostMatrix t_;
  std::vector<Scalar> gathered_;
};

constexpr std::array kExtentsOfC{Extent::rows, Extent::sides, Extent::order};

}  // namespace

const Descriptor unmqr = descriptor_for<Unmqr<Stored::in_columns>>(kExtentsOfC);
const Descriptor unmlq = descriptor_for<Unmqr<Stored::in_rows>>(kExtentsOfC);
const Descriptor gemqrt = descriptor_for<Gemqrt>(kExtentsOfC);

}  // namespace blastoff::qr
