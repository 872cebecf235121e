// geqrf: A = Q R. gels: the same, and then the least-squares solution of A X = B.

#include <cfloat>

#include "routines/qr/reflectors.h"

namespace blastoff::qr {
namespace {

class Geqrf : public Driver {
 public:
  explicit Geqrf(Arguments& args)
      : a_(args.matrix(a, lda, args[m], args[n])),
        tau_{args.column(tau, order()), Access::write},
        workspace_(args.workspace(args[n])) {}

  Workload workload() const override {
    return linear_workload(2 * elimination_work(a_.host, order()), Use::factors, a_.host, order());
  }
  std::vector<Operation> needs_on_cpu() const override { return {Operation::geqrf, Operation::unmqr}; }

  void plan(StepPlan& plan) override { plan_with_sides(plan, 0); }

  void run(Run& run) override {
    a_.check = [this](const Block& chunk, const HostMatrix&) { finite_.require(chunk.cols.end()); };
    factor(run, [&](Range cols) {
      run.acquire(a_.col_block(cols), finite_.scan(a_.host, {{0, a_.host.rows}, cols}));
    });
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    const Range right = a_.unwritten();
    if (right.size == 0) return 0;
    const Index written = std::min(right.begin, order());
    // A2 = Q1^H A2, and then the QR of what lies below R12
    apply_adjoint_on_cpu(cpu, written, a_.host.col_block(right));
    const HostMatrix rest = a_.host.block({Range::between(written, a_.host.rows), right});
    return cpu.call(Operation::geqrf, rest.rows, rest.cols, rest, tau_.host.at(written, 0), workspace_.origin,
                    workspace_.rows);
  }

  void fill_trial() const override { fill_at_random(a_.host); }

 protected:
  // For a driver that keeps tau at the start of its workspace.
  Geqrf(const HostMatrix& matrix, const HostMatrix& workspace)
      : a_(matrix),
        tau_{workspace.row_block({0, order()}), Access::write},
        workspace_(workspace.row_block(Range::between(order(), workspace.rows))) {}

  Index order() const { return std::min(a_.host.rows, a_.host.cols); }
  Reflectors q() const { return {a_.device, tau_.device}; }

  void plan_with_sides(StepPlan& plan, Index sides) {
    plan.add_products(std::max({a_.host.rows, a_.host.cols, sides}), order());
    a_.plan(plan.memory);
    tau_.plan(plan.memory);
    qr_.plan(plan, a_.host.rows, order(), std::max(a_.host.cols, sides));
  }

  // Tau goes first, since the columns are of no use without it.
  void factor(Run& run, const std::function<void(Range)>& acquire) {
    const auto write = [&](Range cols) {
      if (cols.begin < order())
        run.download(Download::copying(tau_.device.row_block(cols), tau_.host.row_block(cols)));
      run.write(a_, cols);
    };
    qr_.geqrf(q(), {acquire, write});
  }

  void apply_adjoint_on_cpu(const CpuLapack& cpu, Index reflectors, const HostMatrix& matrix) const {
    const int adjoint = is_complex(matrix.precision) ? kConjugateTranspose : kTranspose;
    cpu.call(Operation::unmqr, kLeft, adjoint, matrix.rows, matrix.cols, reflectors, a_.host, tau_.host.origin,
             matrix, workspace_.origin, workspace_.rows);
  }

  Overwritten a_;
  Operand tau_;
  HostMatrix workspace_;
  QrSteps qr_;

 private:
  FiniteCheck finite_;
};

// The range in which gels leaves a matrix unscaled.
bool is_of_ordinary_size(double largest, Precision precision) {
  const double least = is_double(precision) ? DBL_MIN / DBL_EPSILON : FLT_MIN / FLT_EPSILON;
  return largest >= least && largest <= 1 / least;
}

HostMatrix gels_workspace(Arguments& args) {
  const Index order = std::min(args[m], args[n]);
  return args.workspace(order + std::max(order, args[nrhs]));
}

class Gels final : public Geqrf {
 public:
  explicit Gels(Arguments& args)
      : Geqrf(args.matrix(a, lda, args[m], args[n]), gels_workspace(args)),
        is_transposed_(read_adjoint(args)),
        b_(args.matrix(b, ldb, std::max(args[m], args[n]), args[nrhs]), zero_pivot_) {}

  // Without right-hand sides it leaves A alone.
  Workload workload() const override {
    const HostMatrix& sides = b_.host();
    const double solving = reflection_work(order(), sides) + substitution_work(order(), sides);
    return linear_workload(sides.cols > 0 ? 2 * elimination_work(a_.host, order()) + solving : 0, Use::factors,
                           a_.host, order(), sides);
  }

  const char* cpu_only() const override {
    return is_transposed_ || a_.host.rows < a_.host.cols
               ? "only overdetermined systems without a transpose are offloaded"
               : nullptr;
  }

  void plan(StepPlan& plan) override {
    plan_with_sides(plan, b_.host().cols);
    b_.plan(plan);
  }

  void check_input(CopyPool& pool, Route /*mode*/) override {
    const Precision precision = a_.host.precision;
    const double in_b = line_sizes(b_.host(), pool).largest;
    if (!is_of_ordinary_size(line_sizes(a_.host, pool).largest, precision) ||
        (in_b != 0 && !is_of_ordinary_size(in_b, precision)))
      throw Declined("the input needs scaling");
  }

  void run(Run& run) override {
    a_.check = std::bind_front(&BadPivot::watch, &zero_pivot_);
    factor(run, [&](Range cols) { run.acquire(a_.col_block(cols)); });
    // X = inverse(R) Q^H B
    b_.transform(run, [&](const DeviceMatrix& sides) {
      qr_.unmqr(q(), true, sides);
      run.blas.solve(a_.device.square({0, order()}).upper(), sides.row_block({0, order()}));
    });
  }

  Index conclude(CopyPool& /*pool*/) override { return zero_pivot_.info(); }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    Geqrf::finish_on_cpu(cpu);
    const HostMatrix sides = b_.unwritten();
    if (const Index singular = zero_pivot_.info_for(a_.host); singular != 0 || sides.cols == 0) return singular;
    apply_adjoint_on_cpu(cpu, order(), sides);
    cpu.solve(a_.host.square({0, order()}).upper(), sides.row_block({0, order()}));
    return 0;
  }

  void fill_trial() const override {
    Geqrf::fill_trial();
    fill_at_random(b_.host());
  }

 private:
  bool is_transposed_;
  BadPivot zero_pivot_;
  RightHandSides b_;
};

}  // namespace

const Descriptor geqrf = descriptor_for<Geqrf>({Extent::rows, Extent::order});
const Descriptor gels = descriptor_for<Gels>({Extent::rows, Extent::order, Extent::sides});

}  // namespace blastoff::qr
