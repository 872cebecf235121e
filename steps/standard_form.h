#pragma once

#include "steps/rearrangement.h"

namespace blastoff {

// LAPACK's `itype`, for Hermitian A and positive definite B.
enum class Pencil { ax_is_lambda_bx = 1, abx_is_lambda_x = 2, bax_is_lambda_x = 3 };

// With B = L L^H, turns a generalized eigenproblem into C y = lambda y, and its vectors back.
class StandardForm {
 public:
  void plan(StepPlan& plan, Pencil pencil, Index order);

  // Returns C, with the triangle of A. `factor` is L or its adjoint, and must last until the vectors are back.
  DeviceMatrix reduce(const DeviceMatrix& a, const DeviceMatrix& factor);
  // Returns X. It takes the place of Y or of C.
  DeviceMatrix original_vectors(const DeviceMatrix& y);

 private:
  DeviceBlas* blas_ = nullptr;
  Pencil pencil_ = Pencil::ax_is_lambda_bx;
  Rearrangement plain_copy_;
  DeviceMatrix l_;
  DeviceMatrix c_;
  // Only for the products with L.
  DeviceMatrix l_with_zeros_;
  DeviceMatrix product_;
};

}  // namespace blastoff
