#pragma once

#include "gpu_kernels/panel/hessenberg_kernels.h"
#include "steps/qr.h"
#include "steps/rearrangement.h"

namespace blastoff {

// The reflectors that reduced the rows and columns `active` of a square, in gehrd's layout.
Reflectors hessenberg_reflectors(const DeviceMatrix& reduced, const DeviceMatrix& tau, Range active);

// Writes out their Q, whose view has its own diagonal.
void unghr(DeviceBlas& blas, QrSteps& qr, Rearrangement& plain_copy, const Reflectors& reflectors, Range active,
           const DeviceMatrix& q);

// A = Q H Q^H, where H is zero below its subdiagonal.
class HessenbergReduction {
 public:
  void plan(StepPlan& plan, Index order);

  // Where A must be put, and where H and the reflectors will be.
  const DeviceMatrix& matrix() const { return buffers_.a; }
  // As large as A, and free before and after `run`.
  const DeviceMatrix& spare() const { return buffers_.adjoint; }
  // Its last element is always zero.
  const DeviceMatrix& tau() const { return buffers_.tau; }

  // A = inverse(D) A D, where D has 2 to the power of each of these 32-bit words.
  void balance(DeviceAddress exponents) { kernels_->balance(blas_->next(), matrix(), exponents); }
  // Outside `active`, A is triangular already.
  void run(Range active);
  void write_q(Range active, const DeviceMatrix& q) {
    unghr(*blas_, qr_, plain_copy_, hessenberg_reflectors(matrix(), tau(), active), active, q);
  }

 private:
  DeviceBlas* blas_ = nullptr;
  HessenbergKernels* kernels_ = nullptr;
  HessenbergKernels::Buffers buffers_;
  QrSteps qr_;
  Rearrangement plain_copy_;
};

}  // namespace blastoff
