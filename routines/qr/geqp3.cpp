// geqp3: A P = Q R, where each pivot is the longest of the columns that are left.

#include "routines/qr/pivoting_factorizer.h"

namespace blastoff::qr {
namespace {

class Geqp3 final : public PivotingFactorizer {
 public:
  explicit Geqp3(Arguments& args) : PivotingFactorizer(args), host_tau_(args.column(tau, order())) {
    args.workspace(order() == 0 ? 1 : (is_complex(args.precision()) ? 1 : 3) * args[n] + 1);
  }

  void plan(StepPlan& plan) override { plan_with_pivots(plan, 0); }
  void run(Run& run) override { run.download(Download::copying(factor_with_pivots(run).tau, host_tau_)); }

 private:
  HostMatrix host_tau_;
};

}  // namespace

const Descriptor geqp3 = descriptor_for<Geqp3>({Extent::rows, Extent::order});

}  // namespace blastoff::qr
