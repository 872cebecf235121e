#pragma once

#include "gpu_kernels/panel/ldl_kernels.h"
#include "steps/step_plan.h"

namespace blastoff {

// What ipiv says of one column. Columns and rows count from 0, in the order of elimination.
struct PivotLink {
  std::int32_t mate;  // The other column of its block of D, or the column itself.
  // The row that was interchanged with row `mate`. A block's second column has no interchange, and repeats `mate`.
  std::int32_t rival;
};

// The factors of sytrf or hetrf on the device, as A = P L D L^H P^T with a plain triangle L. If A is symmetric,
// transposes take the place of adjoints.
class LdlFactors {
 public:
  // X = inverse(T) X, for an X that is gapless and starts its buffer.
  using Substitute = std::function<void(const DeviceMatrix& triangle, const DeviceMatrix& x)>;

  // For up to that many right-hand sides at once.
  void plan(StepPlan& plan, Index order, Index sides);

  // `factors` is in LAPACK's layout, has the form of A, and is only read. L goes in `room`.
  void unpack(Uploader& uploader, const DeviceMatrix& factors, const std::vector<PivotLink>& links,
              DeviceAddress room);
  // B = inverse(A) B, for a gapless B. By default the substitutions are of level 3.
  void solve(const DeviceMatrix& b, const Substitute& substitute);
  void solve(const DeviceMatrix& b) {
    solve(b, [this](const DeviceMatrix& triangle, const DeviceMatrix& x) { blas_->solve(triangle, x); });
  }
  // Returns inverse(A), in A's triangle. It needs as many sides as the order, and destroys L. `spare` is a buffer
  // as large as A.
  DeviceMatrix invert(DeviceAddress spare);

 private:
  // The view whose adjoint is this matrix's adjoint or transpose, as A's form requires.
  DeviceMatrix for_adjoint(const DeviceMatrix& matrix) const {
    return form_ == Form::hermitian ? matrix : matrix.conjugate();
  }

  DeviceBlas* blas_ = nullptr;
  LdlKernels* kernels_ = nullptr;
  LdlKernels::Arrays arrays_;
  DeviceMatrix x_;  // Right-hand sides, in the order of elimination.
  DeviceMatrix l_;
  Form form_{};
  bool is_lower_ = false;
};

}  // namespace blastoff
