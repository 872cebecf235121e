// sytri and hetri: the inverse of A, from its factors.

#include "routines/indefinite/factors.h"
#include "routines/lapack/spectral.h"

namespace blastoff::indefinite {
namespace {

// The interchanges may bring any element of the inverse to any column. So after a fault the CPU starts again, from
// a copy of the factors.
class Sytri final : public Driver {
 public:
  explicit Sytri(Arguments& args)
      : order_(args[n]),
        factors_{args.square(form_of(args), order_), Access::update},
        pivots_(args.integers(ipiv)) {}

  Workload workload() const override {
    const HostMatrix& triangle = factors_.host;
    Workload load = linear_workload(elimination_work(triangle, order_), Use::overwrites, triangle, order_);
    // For each column, LAPACK multiplies a vector by the inverse so far, which is a third of A on average.
    load.lapack.reread_bytes = load.depth * load.a_bytes / 3;
    return load;
  }
  const char* ends_early() const override { return is_singular(factors_.host, pivots_) ? kSingular : nullptr; }

  void plan(StepPlan& plan) override {
    plan.add_products(order_, order_);
    factors_.plan(plan.memory);
    plan.add(l_, order_, order_);
    ldl_.plan(plan, order_, order_);
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override {
    if (is_singular(factors_.host, pivots_)) throw Declined(kSingular);
    links_ = links_of(factors_.host, pivots_);
  }

  void run(Run& run) override {
    // 1. A = P L D L^H P^T
    const DeviceMatrix factors = acquire_finite_triangle(run, factors_);
    ldl_.unpack(run.device.uploader, factors, links_, l_.origin);
    // 2. inverse(A) = P inverse(L^H) inverse(D) inverse(L) P^T
    const DeviceMatrix inverse = ldl_.invert(factors.origin);
    saved_.save(factors_.host, {}, run.device.pool);  // The device is still busy.
    run.download(Download::copying(inverse, factors_.host));
  }

  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_trial_factors(factors_.host, pivots_); }

 private:
  Index order_;
  Operand factors_;
  Integers pivots_;
  std::vector<PivotLink> links_;
  DeviceMatrix l_;
  LdlFactors ldl_;
  SavedInput saved_;
};

}  // namespace

const Descriptor sytri = descriptor_for<Sytri>({Extent::order});
const Descriptor hetri = descriptor_for<Sytri>({Extent::order});

}  // namespace blastoff::indefinite
