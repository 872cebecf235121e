#pragma once

#include "routines/lapack/saved_input.h"
#include "routines/nonsymmetric/balancing.h"
#include "steps/hessenberg.h"
#include "steps/schur.h"

namespace blastoff::nonsymmetric {

Workload hessenberg_workload(const HostMatrix& matrix, Index active_order);

// For the drivers that start with the Schur form of the balanced A.
class SchurSolver : public Driver {
 public:
  Workload workload() const override;
  const char* cpu_only() const override;
  void plan(StepPlan& plan) override;
  void check_input(CopyPool& pool, Route mode) override;
  Index conclude(CopyPool& pool) override;
  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override;

 protected:
  // `job` is gebal's, in lower case.
  SchurSolver(Arguments& args, char job, SchurIteration::Wanted wanted);

  void find_form(Run& run);
  void overwrite_with_form(Run& run) { saved_.overwrite(run, a_, schur_.form()); }
  // Puts the rows of `vectors` back in A's order, in the Hessenberg reduction's spare matrix, and downloads them.
  void write_in_given_order(Run& run, const DeviceMatrix& vectors, const HostMatrix& to);
  // An array of vectors, which has no columns if the job has none.
  static HostMatrix read_vectors(Arguments& args, const Parameter& job, const Parameter& array,
                                 const Parameter& ld);

  Index order_;
  HostMatrix a_;
  std::optional<Balancing> balancing_;
  DeviceMatrix exponents_;
  HessenbergReduction hessenberg_;
  SchurIteration schur_;
  std::vector<Scalar> values_;

 private:
  char job_;
  SchurIteration::Wanted wanted_;
  bool wants_conditions_;
  // A real routine has the imaginary parts in an array of their own.
  HostMatrix values_out_;
  HostMatrix imaginary_out_;
  Rearrangement permutation_;
  Rearrangement restoration_;
  SavedInput saved_;
};

}  // namespace blastoff::nonsymmetric
