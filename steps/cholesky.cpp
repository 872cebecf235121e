#include "steps/cholesky.h"

namespace blastoff {

void potrf(DeviceBlas& blas, CholeskyKernel& kernel, const DeviceMatrix& a, const Traffic& traffic) {
  const auto factor_panel = [&](Range cols) {
    kernel.factor_block(blas.next(), a.square(cols));
    // L21 = A21 inverse(L11^H)
    const DeviceMatrix below = a.block({Range::between(cols.end(), a.rows), cols}).with_form(Form::general);
    if (below.rows > 0) blas.solve(a.square(cols).conjugate(), below.transpose());
  };
  const auto update = [&](Range factored, Range later) {
    // A22 -= L21 L21^H
    const Range below = Range::between(later.begin, a.rows);
    blas.multiply(a.block({below, factored}), a.block({later, factored}).adjoint(), a.block({below, later}),
                  Accumulate::subtract);
  };
  Halving{traffic, factor_panel, update}.factor(a);
}

void potrs(DeviceBlas& blas, const DeviceMatrix& factor, const DeviceMatrix& b) {
  const DeviceMatrix lower = factor.lower ? factor : factor.adjoint();
  blas.solve(lower, b);
  blas.solve(lower.adjoint(), b);
}

}  // namespace blastoff
