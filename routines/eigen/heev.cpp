// syev, syevd, syevr, syevx and their Hermitian forms: A = Z diag(w) Z^H. sygv, sygvd and sygvx: the same for A and
// a positive definite B. On the device they are one algorithm.

#include "routines/eigen/eigensolver.h"

namespace blastoff::eigen {
namespace {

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

// For the drivers that take a range of eigenvalues, and have an array of their own for the vectors.
class RangeSolver : public Eigensolver {
 public:
  Workload workload() const override {
    Workload load = Eigensolver::workload();
    load.lapack.share_of_vectors = interval_ ? 0 : extent(places_.size) / extent(order_);
    return load;
  }

  Index conclude(CopyPool& pool) override {
    found_.set(0, chosen_.size);
    return Eigensolver::conclude(pool);
  }

 protected:
  explicit RangeSolver(Arguments& args) : Eigensolver(args), places_{0, order_}, found_(args.integers(m_found)) {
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
  }

  bool asks_for_every_vector() const { return z_.host().cols == order_ && !interval_; }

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
};

class Heevr final : public RangeSolver {
 public:
  explicit Heevr(Arguments& args) : RangeSolver(args), support_(args.integers(isuppz)) {
    workspace_ = args.workspace((is_complex(args.precision()) ? 2 : 26) * order_);
    if (is_complex(args.precision())) args.at_least(lrwork, 24 * order_);
    args.at_least(liwork, 10 * order_);
  }

  Index conclude(CopyPool& pool) override {
    // LAPACK gives the support only with the whole spectrum.
    for (Index i = 0; i < 2 * order_ && asks_for_every_vector(); ++i) support_.set(i, i % 2 == 0 ? 1 : order_);
    return RangeSolver::conclude(pool);
  }

 private:
  Integers support_;
};

class Heevx final : public RangeSolver {
 public:
  explicit Heevx(Arguments& args) : RangeSolver(args), unconverged_(args.integers(ifail)) {
    const bool needs_none = order_ <= 1 && !args.has(itype);
    workspace_ = args.workspace(needs_none ? 1 : (is_complex(args.precision()) ? 2 : 8) * order_);
  }

  Index conclude(CopyPool& pool) override {
    for (Index i = 0; i < chosen_.size && has_vectors_; ++i) unconverged_.set(i, 0);
    return RangeSolver::conclude(pool);
  }

 private:
  Integers unconverged_;
};

}  // namespace

const Descriptor heev = descriptor_for<Heev>({Extent::order}, "n");
const Descriptor heevd = descriptor_for<Heevd>({Extent::order}, "n");
const Descriptor heevr = descriptor_for<Heevr>({Extent::order}, "n");
const Descriptor heevx = descriptor_for<Heevx>({Extent::order}, "n");
const Descriptor hegv = descriptor_for<Heev>({Extent::order}, "n");
const Descriptor hegvd = descriptor_for<Heevd>({Extent::order}, "n");
const Descriptor hegvx = descriptor_for<Heevx>({Extent::order}, "n");

}  // namespace blastoff::eigen
