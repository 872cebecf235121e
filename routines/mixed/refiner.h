#pragma once

#include "gpu_kernels/panel/refinement_kernels.h"
#include "routines/lapack/linear.h"
#include "routines/lapack/saved_input.h"
#include "steps/rearrangement.h"

namespace blastoff::mixed {

// One way to solve A X = B, in one precision.
class Factorization {
 public:
  Factorization() = default;
  Factorization(const Factorization&) = delete;
  Factorization& operator=(const Factorization&) = delete;
  virtual ~Factorization() = default;

  virtual double work(const HostMatrix& matrix) const = 0;
  virtual void plan(StepPlan& plan, Index order) = 0;
  virtual void factor(Run& run, const DeviceMatrix& matrix) = 0;
  // Null, or why factors with this on their diagonal cannot be solved with.
  virtual const char* fault_of(Scalar pivot) const = 0;
  virtual void solve(const DeviceMatrix& factors, const DeviceMatrix& sides) = 0;
};

// Factors A in single precision, and corrects X until its residual is as small as a solve in double precision
// leaves. If that fails, it solves in double precision, and only then overwrites A.
class Refiner : public Driver {
 public:
  Workload workload() const override;
  void plan(StepPlan& plan) override;
  void run(Run& run) override;
  Index conclude(CopyPool& pool) override;
  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override;

 protected:
  // A is general or Hermitian. The factorizations are not used during construction.
  Refiner(Arguments& args, const HostMatrix& matrix, Factorization& in_single, Factorization& in_double);

  Operand a_;

 private:
  using ColumnSizes = RefinementKernels::ColumnSizes;

  // Returns `iter`: the number of corrections, or LAPACK's negative code for why there is no answer.
  Index refine(Run& run, const DeviceMatrix& whole);
  void solve_in_double(Run& run);
  // These two wait for the device.
  const std::vector<ColumnSizes>& measure(Run& run, const DeviceMatrix& matrix);
  const char* factor(Run& run, Factorization& factorization, const DeviceMatrix& matrix);
  // The view of A's form that a factorization takes.
  DeviceMatrix as_factors(const DeviceMatrix& square) const;

  Index order_;
  Operand b_;
  Operand x_;
  Integers iter_;
  Factorization& in_single_;
  Factorization& in_double_;

  RefinementKernels* kernels_ = nullptr;
  DeviceBlas single_blas_;
  Rearrangement plain_copy_;
  DeviceMatrix both_triangles_;
  DeviceMatrix residual_;
  DeviceMatrix single_factors_;
  DeviceMatrix correction_;
  DeviceAddress device_sizes_;
  std::vector<ColumnSizes> sizes_;
  std::vector<Scalar> diagonal_;
  SavedInput saved_;
  Index corrections_ = 0;
};

}  // namespace blastoff::mixed
