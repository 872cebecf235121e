// What the QR iteration on the device and the one in a window on the host have in common. `h(row, col)` gives an
// element on or beside the diagonal of a Hessenberg matrix.
#pragma once

#include <array>
#include <cmath>

#include "core/range.h"

namespace blastoff {

// For a real matrix, the two are real or conjugate.
using ShiftPair = std::array<Scalar, 2>;

inline double size_of(double element) { return std::abs(element); }
inline double size_of(Scalar element) { return std::abs(element.real()) + std::abs(element.imag()); }

// An element under this is as good as zero, whatever is near it.
inline double negligible_size(Precision precision) { return least_normal(precision) / epsilon(precision); }

// Whether the subdiagonal element in that row may be set to zero. The second test is Ahues and Tisseur's, which
// keeps the digits of a graded matrix's small eigenvalues.
template <class Elements>
bool is_negligible(const Elements& h, Index row, Range active, Precision precision) {
  const double below = size_of(h(row, row - 1));
  if (below <= negligible_size(precision)) return true;
  double near = size_of(h(row - 1, row - 1)) + size_of(h(row, row));
  if (near == 0) {
    near += row - 2 >= active.begin ? size_of(h(row - 1, row - 2)) : 0;
    near += row + 1 < active.end() ? size_of(h(row + 1, row)) : 0;
  }
  if (below > epsilon(precision) * near) return false;
  const auto [less_off, more_off] = std::minmax({below, size_of(h(row - 1, row))});
  const auto [less_on, more_on] = std::minmax({size_of(h(row, row)), size_of(h(row - 1, row - 1) - h(row, row))});
  const double scale = more_off + more_on;
  return less_off * (more_off / scale) <=
         std::max(negligible_size(precision), epsilon(precision) * less_on * (more_on / scale));
}

// The rows at the end of `active` that no negligible element divides.
template <class Elements>
Range last_unreduced(const Elements& h, Range active, Precision precision) {
  Index top = active.end() - 1;
  while (top > active.begin && !is_negligible(h, top, active, precision)) --top;
  return Range::between(top, active.end());
}

// Wilkinson's arbitrary shifts, which break the symmetry of a matrix on which the usual ones make no progress.
template <class Elements>
ShiftPair exceptional_shifts(const Elements& h, Index row) {
  const double size = size_of(h(row, row - 1)) + size_of(h(row - 1, row - 2));
  const Scalar offset = size * Scalar(0.75, std::sqrt(0.4375));
  return {h(row, row) + offset, h(row, row) + std::conj(offset)};
}

// Of the diagonal block of order 1 or 2 that starts at `row`, in a Schur form.
template <class Elements>
void append_eigenvalues(const Elements& h, Index row, Index order, std::vector<Scalar>& values) {
  const double imaginary =
      order == 2 ? std::sqrt(size_of(h(row, row + 1))) * std::sqrt(size_of(h(row + 1, row))) : 0;
  values.push_back(h(row, row) + Scalar(0, imaginary));
  if (order == 2) values.push_back(std::conj(values.back()));
}

// A real block of order 2 has a conjugate pair, of which the one above the real axis comes first.
template <class Elements>
std::vector<Scalar> eigenvalues_of(const Elements& h, Index count) {
  std::vector<Scalar> values;
  while (std::ssize(values) < count) {
    const Index row = std::ssize(values);
    append_eigenvalues(h, row, row + 1 < count && h(row + 1, row) != 0.0 ? 2 : 1, values);
  }
  return values;
}

}  // namespace blastoff
