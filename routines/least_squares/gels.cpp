// gels: the least-squares or the shortest solution of op(A) X = B, for an A of full rank.

#include "routines/least_squares/problem.h"
#include "routines/qr/factorizer.h"

namespace blastoff::least_squares {
namespace {

// T is the tall one of A and A^H. The system is T X = B, which is overdetermined, or T^H X = B.
class Gels final : public qr::Factorizer {
 public:
  explicit Gels(Arguments& args)
      : Factorizer(read_with_reflectors(args, args[m] >= args[n] ? Stored::in_columns : Stored::in_rows)),
        is_underdetermined_(read_adjoint(args) != a_.host.transposed),
        b_(read_sides(args), zero_pivot_) {
    // Tau is kept at the start of the workspace.
    const HostMatrix workspace = args.workspace(order() + std::max(order(), args[nrhs]));
    tau_ = {workspace.row_block({0, order()}), Access::write};
    workspace_ = workspace.row_block(Range::between(order(), workspace.rows));
  }

  Workload workload() const override { return with_sides(Factorizer::workload(), a_.host, b_.host()); }

  void plan(StepPlan& plan) override {
    plan_with_sides(plan, b_.host().cols, true);
    b_.plan(plan);
  }

  void check_input(CopyPool& pool, Route /*mode*/) override {
    const HostMatrix given = is_underdetermined_ ? b_.host().row_block({0, order()}) : b_.host();
    require_ordinary_sizes(line_sizes(a_.host, pool).largest, given, pool);
  }

  void run(Run& run) override {
    // 1. T = Q R
    a_.check = std::bind_front(&BadPivot::watch, &zero_pivot_);
    factor(run, [&](Range cols) { run.acquire(a_.col_block(cols)); });
    // 2. X = inverse(R) Q^H B, or X = Q [inverse(R^H) B; 0]
    b_.transform(run, [&](const DeviceMatrix& sides) { qr_.solve(q(), is_underdetermined_, sides); });
  }

  Index conclude(CopyPool& /*pool*/) override { return zero_pivot_.info(); }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    Factorizer::finish_on_cpu(cpu);
    const HostMatrix sides = b_.unwritten();
    if (const Index singular = zero_pivot_.info_for(a_.host); singular != 0 || sides.cols == 0) return singular;
    const HostMatrix r = a_.host.square({0, order()}).upper();
    if (!is_underdetermined_) apply_on_cpu(cpu, order(), true, sides);
    cpu.solve(is_underdetermined_ ? r.adjoint() : r, sides.row_block({0, order()}));
    if (!is_underdetermined_) return 0;
    clear(sides.row_block(Range::between(order(), sides.rows)));
    apply_on_cpu(cpu, order(), false, sides);
    return 0;
  }

  void fill_trial() const override {
    Factorizer::fill_trial();
    fill_at_random(b_.host());
  }

 private:
  bool is_underdetermined_;
  BadPivot zero_pivot_;
  RightHandSides b_;
};

}  // namespace

const Descriptor gels = descriptor_for<Gels>({Extent::rows, Extent::order, Extent::sides});

}  // namespace blastoff::least_squares
