#pragma once

#include "gpu_kernels/panel/reduction_kernels.h"
#include "steps/device_blas.h"

namespace blastoff {

// Reduces a square matrix on the device to real tridiagonal or upper bidiagonal form: M = Q T Q^H or M = Q B P^H.
class Reduction {
 public:
  // The two panels and the vectors.
  using ScratchSizes = std::array<Index, 3>;
  static ScratchSizes scratch_sizes(Precision precision, Index order);

  // `m` is gapless, and scaled as reduction.cl says. A Hermitian one is stored whole and has no `adjoint`, which
  // is otherwise a buffer of the same size. `scratch` is a buffer for each size.
  Reduction(Resident& resident, ReductionKernels& kernels, const DeviceMatrix& m, DeviceAddress adjoint,
            const DeviceAddress* scratch);

  void run();

  // Two columns: the diagonal, and the elements beside it. The last of those is undefined.
  DeviceMatrix diagonals() const { return notes_.block({{0, m_.rows}, {kDiagonal, 2}}); }

  // Q or P, in LAPACK's layout. It acts on the last rows of what it multiplies, as many as `stored` has.
  struct Transformation {
    DeviceMatrix stored;
    DeviceMatrix tau;
  };
  Transformation left() const { return transformation(m_, is_hermitian() ? 1 : 0, kLeftTau); }
  Transformation right() const { return transformation(m_.copy_at(adjoint_), 1, kRightTau); }

 private:
  enum Note : Index { kX, kOtherX, kDots, kDiagonal, kOffDiagonal, kLeftTau, kRightTau, kNotes };

  bool is_hermitian() const { return adjoint_.buffer == nullptr; }
  DeviceMatrix note(Index number) const { return notes_.block({{0, m_.rows}, {number, 1}}); }
  Transformation transformation(const DeviceMatrix& matrix, Index first_row, Note tau) const;
  void step(Index j, bool from_right);
  void multiply_out(Index first);

  Resident& resident_;
  ReductionKernels& kernels_;
  DeviceMatrix m_;
  DeviceAddress adjoint_;
  DeviceMatrix p_;
  DeviceMatrix q_;
  DeviceMatrix notes_;
  Index count_ = 0;
  Index steps_ = 0;
};

}  // namespace blastoff
