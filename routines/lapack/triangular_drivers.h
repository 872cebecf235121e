// The parts of the drivers whose A is a triangle or a Cholesky factor that they are given.
#pragma once

#include "routines/lapack/linear.h"

namespace blastoff {

// Solves for B with a triangle that is only read.
class TriangleSolver : public Driver {
 public:
  TriangleSolver(Arguments& args, int substitutions)
      : substitutions_(substitutions),
        order_(args[parameter::n]),
        a_{args.square(Form::triangular, order_)},
        b_(args.matrix(parameter::b, parameter::ldb, order_, args[parameter::nrhs])) {}

  Workload workload() const override {
    return linear_workload(substitutions_ * substitution_work(order_, b_.host()), Use::reads, a_.host, order_,
                           b_.host());
  }

  Operand* keepable_input() override { return &a_; }

  void plan(StepPlan& plan) override {
    plan.add_products(std::max(order_, b_.host().cols), order_);
    a_.plan(plan.memory);
    b_.plan(plan);
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    return b_.repeat_on_cpu(cpu, parameter::b, parameter::nrhs);
  }

  void fill_trial() const override {
    fill_near_identity(a_.host);
    fill_at_random(b_.host());
  }

 protected:
  int substitutions_;
  Index order_;
  Operand a_;
  RightHandSides b_;
};

// Replaces a triangle by a function of it, whose unwritten lines are the same function of a smaller triangle.
class TriangleInPlace : public Driver {
 public:
  // `cubes` is the work, in multiples of the order's cube.
  TriangleInPlace(Arguments& args, double cubes)
      : cubes_(cubes), order_(args[parameter::n]), a_(args.square(Form::triangular, order_)) {}

  Workload workload() const override {
    return linear_workload(3 * cubes_ * elimination_work(a_.host, order_), Use::overwrites, a_.host, order_);
  }

  void plan(StepPlan& plan) override {
    plan.add_products(order_, order_);
    a_.plan(plan.memory);
    plan.add(x_, order_, order_);
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    Call call = cpu.original();
    call.set(parameter::n, a_.unwritten().size);
    call.set_address(parameter::a, a_.host.square(a_.unwritten()).origin);
    return cpu.run(call);
  }

  void fill_trial() const override { fill_near_identity(a_.host); }

 protected:
  double cubes_;
  Index order_;
  Overwritten a_;
  DeviceMatrix x_;  // Scratch as large as A.
};

}  // namespace blastoff
