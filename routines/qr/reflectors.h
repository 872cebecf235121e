// For the drivers that are given reflectors.
#pragma once

#include "host/magnitudes.h"
#include "routines/lapack/linear.h"
#include "steps/qr.h"

namespace blastoff {

// The multiply-adds of applying that many reflectors to C.
inline double reflection_work(Index count, const HostMatrix& c) {
  return static_cast<double>(c.cols) * static_cast<double>(count) * static_cast<double>(2 * c.rows - count);
}

// Whether `trans` asks for Q^H. It must be T for a real Q and C for a complex Q.
inline bool read_adjoint(Arguments& args) {
  args.require(args[parameter::trans] != (is_complex(args.precision()) ? kTranspose : kConjugateTranspose),
               parameter::trans);
  return args[parameter::trans] != kNoTranspose;
}

// `vectors` is a triangle, beside whose diagonal the reflectors are.
inline Reflectors acquire_reflectors(Run& run, const Operand& vectors, const Operand& tau) {
  if (!is_finite(tau.host)) throw Declined(kNotFinite);
  run.device.operands.acquire(tau);
  return {acquire_finite(run, vectors, vectors.host.with_form(Form::unit_triangular, vectors.host.lower)),
          tau.device};
}

// Multiplies C by a Q that it is given. Q on the right is conj(Q)^H on the left of the transpose, so that is the
// only case.
class QApplier : public Driver {
 public:
  // `given` is the part of C that Q reaches.
  QApplier(Arguments& args, const HostMatrix& vectors, const HostMatrix& given)
      : is_left_(args[parameter::side] == kLeft),
        adjoint_(read_adjoint(args) == is_left_),
        vectors_{is_left_ ? vectors : vectors.conjugate()},
        tau_{args.column(parameter::tau, vectors.cols)},
        c_(is_left_ ? given : given.transpose()) {
    args.workspace(c_.host().cols);
  }

  Workload workload() const override {
    return linear_workload(reflection_work(count(), c_.host()), Use::reads, vectors_.host, count(), c_.host());
  }

  void plan(StepPlan& plan) override {
    plan.add_products(std::max(c_.host().rows, c_.host().cols), count());
    vectors_.plan(plan.memory);
    tau_.plan(plan.memory);
    c_.plan(plan);
    qr_.plan(plan, c_.host().rows, count(), std::max(count(), c_.host().cols));
  }

  void run(Run& run) override {
    const Reflectors q = acquire_reflectors(run, vectors_, tau_);
    c_.transform(run, [&](const DeviceMatrix& block) { qr_.unmqr(q, adjoint_, block); });
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    return c_.repeat_on_cpu(cpu, parameter::c, is_left_ ? parameter::n : parameter::m);
  }

  void fill_trial() const override {
    fill_near_identity(vectors_.host);
    fill_tau(tau_.host);
    fill_at_random(c_.host());
  }

 protected:
  Index count() const { return vectors_.host.cols; }

  bool is_left_;
  bool adjoint_;
  Operand vectors_;
  Operand tau_;
  RightHandSides c_;
  QrSteps qr_;
};

}  // namespace blastoff
