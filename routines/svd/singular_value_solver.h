#pragma once

#include "routines/lapack/spectral.h"
#include "routines/lapack/trial_input.h"
#include "steps/divide_and_conquer.h"
#include "steps/reduction.h"

namespace blastoff::svd {

// A = U diag(s) V^H. A wide matrix is taken as its adjoint, with the two sides exchanged.
class SingularValueSolver : public Driver {
 public:
  Workload workload() const override { return spectral_workload(a_, left_.host(), right_.host()); }
  void plan(StepPlan& plan) override { plan_with_sides(plan, 0); }
  void check_input(CopyPool& pool, Route mode) override { conditioning_.choose(a_, pool, has_vectors(), mode); }

  void run(Run& run) override {
    find_values(run);
    write_vectors(run);
  }

  Index conclude(CopyPool& pool) override;
  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_at_random(a_); }

 protected:
  // The jobs are gesvd's letters for U and for V^H.
  SingularValueSolver(Arguments& args, char left_job, char right_job);

  // `sides` counts the columns that will be solved for. Without any, a square A has no Q1.
  void plan_with_sides(StepPlan& plan, Index sides);
  // Leaves the conditioned A as Q1 Q X diag(s) Y^T P^H, where X and Y are the bidiagonal matrix's vectors.
  void find_values(Run& run);
  void write_vectors(Run& run);

  bool has_vectors() const { return left_.host().cols > 0 || right_.host().cols > 0; }
  Reflectors q1() const { return {gapless(tall_, a_.precision, a_.rows, order_), tall_tau_}; }
  // A square matrix that is free between `find_values` and `write_vectors`.
  DeviceMatrix spare() const { return gapless(left_.buffer(), a_.precision, order_, order_); }

  Index order_;
  HostMatrix a_;
  HostMatrix workspace_;  // The constructors require the least that any of LAPACK's paths takes.
  Conditioning conditioning_;
  Rearrangement plain_copy_;
  Reduction reduction_;
  DivideAndConquer bidiagonal_;
  QrSteps qr_;
  std::vector<double> values_;

 private:
  bool starts_with_qr_ = false;
  bool overwrites_a_;
  HostMatrix s_;
  VectorOutput left_;
  VectorOutput right_;
  DeviceAddress tall_;
  DeviceMatrix tall_tau_;
  SavedInput saved_;
};

}  // namespace blastoff::svd
