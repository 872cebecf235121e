#pragma once

#include "gpu_kernels/panel/qr_kernels.h"
#include "steps/halving.h"
#include "steps/step_plan.h"

namespace blastoff {

// Q as a product of Householder reflectors in LAPACK's layout: reflector j is below the diagonal of column j.
struct Reflectors {
  DeviceMatrix stored;  // Column-major. If the view is conjugated, so is Q.
  DeviceMatrix tau;     // A column with an element for each reflector.
};

// A block of reflectors is I - V inverse(S) V^H, where S is the upper triangle of V^H V with 1 / tau on its
// diagonal. So applying it takes three products and a solve, and nothing that goes reflector by reflector.
class QrSteps {
 public:
  // For up to `count` reflectors of `length`, and up to `cols` columns to apply them to. A block has a multiple of
  // `unit` reflectors.
  void plan(StepPlan& plan, Index length, Index count, Index cols, Index unit = 1);

  // Factors the matrix that `q` stores.
  void geqrf(const Reflectors& q, const Traffic& traffic = {});
  // C = Q C or Q^H C. Q acts on the last rows of C, as many as it has.
  void unmqr(const Reflectors& q, bool adjoint, const DeviceMatrix& c);
  // Overwrites the reflectors with the first columns of Q.
  void ungqr(const Reflectors& q);

  // C = pinv(A) C or pinv(A^H) C, where A = Q [M; 0] and C has as many rows as A. The first leaves the residual
  // below the solution. `invert` multiplies the top rows by pinv(M) or pinv(M^H).
  void solve(const Reflectors& q, bool adjoint, const DeviceMatrix& c,
             const std::function<void(const DeviceMatrix& top)>& invert);
  // The same, where M is the R that `q` stores.
  void solve(const Reflectors& q, bool adjoint, const DeviceMatrix& c);

  std::vector<Range> blocks_of(Range reflectors, bool backwards) const;
  // Writes out a block's V, and returns its S. Both last until the next step.
  DeviceMatrix prepare(const Reflectors& q, Range block);

 private:
  void apply(const Reflectors& q, Range reflectors, bool adjoint, const DeviceMatrix& c);
  void apply_prepared(const Reflectors& q, Range block, bool adjoint, const DeviceMatrix& c);

  DeviceBlas* blas_ = nullptr;
  QrKernels* kernels_ = nullptr;
  Index width_ = 0;  // The number of reflectors in a block.
  QrKernels::Scratch panel_scratch_;
  DeviceMatrix v_;
  DeviceMatrix s_;
  DeviceMatrix projection_;  // V^H C
};

}  // namespace blastoff
