#pragma once

#include "gpu_kernels/vector/thin_kernels.h"
#include "routines/condition/norm_estimate.h"
#include "routines/lapack/linear.h"

namespace blastoff::condition {

// rcond = 1 / (norm(A) norm(inverse(A))), from factors of A that are only read. They go up once. The host then
// steers the estimate of the second norm, and the device makes each solve.
//
// LAPACK scales its solves so that they cannot overflow. These are plain, so the CPU gets any call that needs that.
class Estimator : public Driver {
 public:
  Workload workload() const override;
  const char* cpu_only() const override;
  const char* ends_early() const override { return is_singular() ? kSingular : nullptr; }
  Operand* keepable_input() override { return &factors_; }

  void plan(StepPlan& plan) override;
  void check_input(CopyPool& pool, Route mode) override;
  void run(Run& run) override;
  Index conclude(CopyPool& pool) override;
  void fill_trial() const override { fill_near_identity(factors_.host); }

 protected:
  // A solve with A takes that many substitutions, each with a triangle of `factors`.
  Estimator(Arguments& args, const HostMatrix& factors, int substitutions);

  // LAPACK's answer is then zero, and comes at once.
  virtual bool is_singular() const;
  // Dividing by an infinity gives zero, so the solves would not show one among the divisors.
  virtual bool has_finite_divisors() const;
  // Comes once the factors are on the device. Returns norm(A).
  virtual double prepare(Run& /*run*/) { return given_norm_.value_or(0); }
  // x = inverse(A) x, or x = inverse(A^H) x.
  virtual void solve(Run& run, bool by_adjoint) = 0;

  // x = inverse(T) x, for an x that starts its buffer.
  void substitute(Run& run, const DeviceMatrix& triangle, const DeviceMatrix& x) {
    solve_kernel_->solve(run.blas.next(), triangle, x);
  }
  // Waits for the device's x. Throws Declined unless it is finite.
  Vector fetch_x(Run& run) const;

  Operand factors_;
  DeviceMatrix x_;
  bool wants_infinity_norm_;
  NormEstimate of_inverse_;

 private:
  void send_x(Run& run, const Vector& x) const;

  int substitutions_;
  std::optional<double> given_norm_;
  HostMatrix rcond_;
  ThinSolveKernel* solve_kernel_ = nullptr;
  double result_ = 0;
};

}  // namespace blastoff::condition
