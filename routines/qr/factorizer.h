#pragma once

#include "routines/qr/reflectors.h"

namespace blastoff::qr {

// Overwrites a view of A with its QR, panel by panel. If the view is an adjoint, that is the LQ of the array.
class Factorizer : public Driver {
 public:
  Workload workload() const override {
    return linear_workload(factoring_work(a_.host), Use::factors, a_.host, order());
  }
  std::vector<Operation> needs_on_cpu() const override { return {factoring_routine(), applying_routine()}; }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    const Range right = a_.unwritten();
    if (right.size == 0) return 0;
    const Index written = std::min(right.begin, order());
    // A2 = Q1^H A2, and then the QR of what lies below R12
    apply_on_cpu(cpu, written, true, a_.host.col_block(right));
    const HostMatrix rest = a_.host.block({Range::between(written, a_.host.rows), right}).as_stored();
    return cpu.call(factoring_routine(), rest.rows, rest.cols, rest, tau_.host.at(written, 0), workspace_.origin,
                    workspace_.rows);
  }

  void fill_trial() const override { fill_at_random(a_.host); }

 protected:
  explicit Factorizer(const HostMatrix& matrix) : a_(matrix) {}

  Index order() const { return std::min(a_.host.rows, a_.host.cols); }
  Reflectors q() const { return {reflectors_.columns(), tau_.device}; }

  void plan_with_sides(StepPlan& plan, Index sides, bool may_be_adjoint) {
    plan.add_products(std::max({a_.host.rows, a_.host.cols, sides}), order());
    reflectors_.plan(plan, a_, may_be_adjoint);
    tau_.plan(plan.memory);
    qr_.plan(plan, a_.host.rows, order(), std::max(a_.host.cols, sides));
  }

  // Tau goes first, since the columns are of no use without it.
  void factor(Run& run, const std::function<void(Range)>& acquire) {
    const auto load = [&](Range cols) {
      acquire(cols);
      reflectors_.load(cols);
    };
    const auto write = [&](Range cols) {
      if (cols.begin < order())
        run.download(Download::copying(tau_.device.row_block(cols), tau_.host.row_block(cols)));
      reflectors_.store(cols);
      run.write(a_, cols);
    };
    qr_.geqrf(q(), {load, write});
  }

  // C = Q^H C or Q C, with the first reflectors. C is column-major, or the adjoint of that.
  void apply_on_cpu(const CpuLapack& cpu, Index reflectors, bool adjoint, const HostMatrix& matrix) const {
    // An LQ's Q is the adjoint of the view's, and op(Q) C is the adjoint of C^H op(Q)^H.
    const bool transposes_q = (adjoint != a_.host.transposed) != matrix.transposed;
    const int adjoint_flag = is_complex(matrix.precision) ? kConjugateTranspose : kTranspose;
    const HostMatrix stored = matrix.as_stored();
    cpu.call(applying_routine(), matrix.transposed ? kRight : kLeft, transposes_q ? adjoint_flag : kNoTranspose,
             stored.rows, stored.cols, reflectors, a_.host, tau_.host.origin, stored, workspace_.origin,
             workspace_.rows);
  }

  Overwritten a_;
  // The driver's constructor sets these two.
  Operand tau_;
  HostMatrix workspace_;
  QrSteps qr_;

 private:
  Operation factoring_routine() const { return a_.host.transposed ? Operation::gelqf : Operation::geqrf; }
  Operation applying_routine() const { return a_.host.transposed ? Operation::unmlq : Operation::unmqr; }

  ReflectorMatrix reflectors_;
};

}  // namespace blastoff::qr
