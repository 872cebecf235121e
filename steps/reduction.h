#pragma once

#include "gpu_kernels/panel/reduction_kernels.h"
#include "steps/qr.h"

namespace blastoff {

// Reduces a square matrix on the device to real tridiagonal or upper bidiagonal form: M = Q T Q^H or M = Q B P^H.
class Reduction {
 public:
  enum class To { tridiagonal, bidiagonal };
  void plan(StepPlan& plan, To form, Index order);

  // Where M must be put, scaled as reduction.cl says. A Hermitian M is stored whole.
  const DeviceMatrix& matrix() const { return m_; }
  void run();

  // Two columns: the diagonal, and the elements beside it. The last element of the second is undefined.
  DeviceMatrix diagonals() const { return notes_.block({{0, m_.rows}, {kDiagonal, 2}}); }
  Reflectors q() const { return reflectors_in(m_, is_hermitian() ? 1 : 0, kLeftTau); }
  Reflectors p() const { return reflectors_in(adjoint_, 1, kRightTau); }
  // Where the reflectors of P are kept.
  const DeviceMatrix& adjoint() const { return adjoint_; }

 private:
  enum Note : Index { kX, kOtherX, kDots, kDiagonal, kOffDiagonal, kLeftTau, kRightTau, kNotes };

  bool is_hermitian() const { return form_ == To::tridiagonal; }
  DeviceMatrix note(Index number) const { return notes_.block({{0, m_.rows}, {number, 1}}); }
  Reflectors reflectors_in(const DeviceMatrix& matrix, Index first_row, Note tau) const;
  void step(Index j, bool from_right);
  void multiply_out(Index first);

  DeviceBlas* blas_ = nullptr;
  ReductionKernels* kernels_ = nullptr;
  To form_{};
  DeviceMatrix m_;
  DeviceMatrix adjoint_;
  // The updates that M still lacks are M -= left right^H.
  DeviceMatrix left_panel_;
  DeviceMatrix right_panel_;
  Index panel_cols_ = 0;
  DeviceMatrix notes_;
  Index steps_ = 0;
};

}  // namespace blastoff
