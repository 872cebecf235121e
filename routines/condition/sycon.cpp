// sycon and hecon: the reciprocal of A's condition number, from the factors of sytrf or hetrf.

#include "routines/condition/estimator.h"
#include "routines/indefinite/factors.h"

namespace blastoff::condition {
namespace {

class Sycon final : public Estimator {
 public:
  explicit Sycon(Arguments& args)
      : Estimator(args, args.square(indefinite::form_of(args), args[n]), 2), pivots_(args.integers(ipiv)) {}

  void plan(StepPlan& plan) override {
    Estimator::plan(plan);
    plan.add(l_, x_.rows, x_.rows);
    ldl_.plan(plan, x_.rows, 1);
  }

  void fill_trial() const override { indefinite::fill_trial_factors(factors_.host, pivots_); }

 private:
  bool is_singular() const override { return indefinite::is_singular(factors_.host, pivots_); }
  bool has_finite_divisors() const override { return indefinite::has_finite_blocks(factors_.host, pivots_); }

  double prepare(Run& run) override {
    ldl_.unpack(run.device.uploader, factors_.device, indefinite::links_of(factors_.host, pivots_), l_.origin);
    return Estimator::prepare(run);
  }

  // LAPACK takes A for its own adjoint, even where it is complex and symmetric.
  void solve(Run& run, bool /*by_adjoint*/) override {
    ldl_.solve(x_, [&](const DeviceMatrix& triangle, const DeviceMatrix& x) { substitute(run, triangle, x); });
  }

  Integers pivots_;
  DeviceMatrix l_;
  LdlFactors ldl_;
};

}  // namespace

const Descriptor sycon = descriptor_for<Sycon>({Extent::order});
const Descriptor hecon = descriptor_for<Sycon>({Extent::order});

}  // namespace blastoff::condition
