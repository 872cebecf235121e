#pragma once

#include "gpu_kernels/panel/cholesky_kernel.h"
#include "routines/lapack/saved_input.h"
#include "steps/standard_form.h"

namespace blastoff::eigen {

Pencil read_pencil(Arguments& args);
// The positive definite B, or its factor.
HostMatrix read_definite(Arguments& args);

// What a driver for A and B does beyond the driver for A alone. B is overwritten by its Cholesky factor.
class Generalization {
 public:
  explicit Generalization(Arguments& args) : pencil_(read_pencil(args)), b_{read_definite(args)} {}

  Workload added_to(Workload standard, Index vector_count) const;
  const char* ends_early() const;
  void plan(StepPlan& plan);

  // Launches the steps that make the matrix of the standard problem, and returns that matrix.
  DeviceMatrix reduce(Run& run, const DeviceMatrix& matrix);
  // Once the downloads have finished. Throws Declined, since the CPU says where B's factorization breaks down.
  void require_definite() const;
  DeviceMatrix original_vectors(const DeviceMatrix& vectors) { return standard_form_.original_vectors(vectors); }

  void roll_back() const noexcept { saved_.restore(); }
  void fill_trial() const;

 private:
  Pencil pencil_;
  Operand b_;
  CholeskyKernel* cholesky_ = nullptr;
  StandardForm standard_form_;
  SavedInput saved_;
};

}  // namespace blastoff::eigen
