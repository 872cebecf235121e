#include "steps/triangular.h"

namespace blastoff {

// Solves X T = I, which leaves the same residual small as LAPACK does.
void trtri(DeviceBlas& blas, const DeviceMatrix& triangle, const DeviceMatrix& x) {
  blas.set_identity(x.as_stored());
  blas.solve(triangle.transpose(), x.with_form(Form::triangular, triangle.lower).transpose());
}

// The last rows of L reach all of C, so they go first.
void lauum(DeviceBlas& blas, const DeviceMatrix& l, const DeviceMatrix& y, const DeviceMatrix& c) {
  constexpr Index kRowsAtOnce = 512;  // Thinner blocks multiply fewer zeros, and thicker ones run faster.
  std::vector<Range> blocks = split(l.rows, kRowsAtOnce);
  std::ranges::reverse(blocks);
  for (const Range rows : blocks) {
    const Range reached{0, rows.end()};
    blas.multiply(l.block({rows, reached}).adjoint(), y.block({rows, reached}), c.square(reached),
                  rows.end() == l.rows ? Accumulate::no : Accumulate::add);
  }
}

}  // namespace blastoff
