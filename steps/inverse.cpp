#include "steps/inverse.h"

namespace blastoff {
namespace {

// Thinner blocks multiply fewer zeros, and thicker ones run faster.
constexpr Index kRowsAtOnce = 512;

// Solves X T = I, which leaves the same residual small as LAPACK does. The other triangle of X is zero.
void invert_triangle(Resident& resident, const DeviceMatrix& triangle, const DeviceMatrix& x) {
  resident.set_identity(x.as_stored());
  resident.solve(triangle.transpose(), x.with_form(Form::triangular, triangle.lower).transpose());
}

// The lower triangle of C = Y^H Y, for a lower Y. The last rows of Y reach all of C, so they go first.
void multiply_by_adjoint(Resident& resident, const DeviceMatrix& y, const DeviceMatrix& c) {
  std::vector<Range> blocks = split(y.rows, kRowsAtOnce);
  std::ranges::reverse(blocks);
  for (const Range rows : blocks) {
    const Range reached{0, rows.end()};
    const DeviceMatrix block = y.block({rows, reached});
    resident.multiply(block.adjoint(), block, c.square(reached),
                      rows.end() == y.rows ? Accumulate::no : Accumulate::add);
  }
}

}  // namespace

DeviceAddress invert(Resident& resident, Factors factors, const DeviceMatrix& a, DeviceAddress spare) {
  const DeviceMatrix x = a.copy_at(spare).with_form(Form::general);
  if (factors == Factors::cholesky) {
    invert_triangle(resident, as_lower(a), x);
    multiply_by_adjoint(resident, x, as_lower(a));
    return a.origin;
  }
  invert_triangle(resident, factors == Factors::lu ? upper_of(a) : a, x);
  if (factors == Factors::lu) resident.solve(unit_lower_of(a).transpose(), x.transpose());
  return spare;
}

}  // namespace blastoff
