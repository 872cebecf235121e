// geqrf: A = Q R. gelqf: A = L Q.

#include "routines/qr/factorizer.h"

namespace blastoff::qr {
namespace {

template <Stored kStored>
class Geqrf final : public Factorizer {
 public:
  explicit Geqrf(Arguments& args) : Factorizer(read_with_reflectors(args, kStored)) {
    tau_ = {args.column(tau, order()), Access::write};
    workspace_ = args.workspace(a_.host.cols);
  }

  void plan(StepPlan& plan) override { plan_with_sides(plan, 0, kStored == Stored::in_rows); }

  void run(Run& run) override {
    a_.check = [this](const Block& chunk, const HostMatrix&) {
      finite_.require((kStored == Stored::in_rows ? chunk.rows : chunk.cols).end());
    };
    factor(run,
           [&](Range cols) { run.acquire(a_.col_block(cols), finite_.scan(a_.host, {{0, a_.host.rows}, cols})); });
  }

 private:
  FiniteCheck finite_;
};

}  // namespace

const Descriptor geqrf = descriptor_for<Geqrf<Stored::in_columns>>({Extent::rows, Extent::order});
const Descriptor gelqf = descriptor_for<Geqrf<Stored::in_rows>>({Extent::order, Extent::rows});

}  // namespace blastoff::qr
