// orgqr and ungqr: the first columns of Q, from its reflectors. orglq and unglq: the first rows of an LQ's Q.

#include "routines/qr/reflectors.h"

namespace blastoff::qr {
namespace {

// A column of Q needs the reflectors up to its own, so the last columns are written first.
template <Stored kStored>
class Ungqr final : public Driver {
 public:
  explicit Ungqr(Arguments& args) : Ungqr(args, read_with_reflectors(args, kStored)) {}

  Workload workload() const override {
    return linear_workload(2 * elimination_work(a_.host, count_), Use::overwrites, a_.host, count_);
  }

  void plan(StepPlan& plan) override {
    plan.add_products(a_.host.rows, count_);
    reflectors_.plan(plan, a_, kStored == Stored::in_rows);
    tau_.plan(plan.memory);
    qr_.plan(plan, a_.host.rows, count_, a_.host.cols);
  }

  void run(Run& run) override {
    qr_.ungqr(reflectors_.acquire(run, tau_));
    reflectors_.store({0, a_.host.cols});
    run.write_all(a_, a_.device.origin);
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    Call call = cpu.original();
    call.set(kStored == Stored::in_rows ? m : n, a_.unwritten().size);
    call.set(k, std::min(count_, a_.unwritten().size));
    return cpu.run(call);
  }

  void fill_trial() const override {
    fill_near_identity(a_.host);
    fill_tau(tau_.host);
  }

 private:
  Ungqr(Arguments& args, const HostMatrix& whole)
      : count_(args[k]), a_(whole.with_form(Form::triangular, true), whole, true), tau_{args.column(tau, count_)} {
    args.require(count_ <= whole.cols && whole.cols <= whole.rows, k);
    args.workspace(whole.cols);
  }

  Index count_;
  Overwritten a_;
  ReflectorMatrix reflectors_;
  Operand tau_;
  QrSteps qr_;
};

}  // namespace

const Descriptor ungqr = descriptor_for<Ungqr<Stored::in_columns>>({Extent::rows, Extent::order, Extent::order});
const Descriptor unglq = descriptor_for<Ungqr<Stored::in_rows>>({Extent::order, Extent::rows, Extent::order});

}  // namespace blastoff::qr
