#pragma once

#include <span>

#include "core/matrix.h"
#include "steps/schur/shifts.h"

namespace blastoff {

// A small square on the host, as V M V^H, where V is unitary. T is double or Scalar, whatever the matrix's
// precision.
template <class T>
class SmallSchur {
 public:
  // M starts as the Hessenberg matrix given, and V as the identity.
  explicit SmallSchur(const HostMatrix& hessenberg);

  T operator()(Index row, Index col) const { return m_.data()[row + col * order_]; }
  T in_basis(Index row, Index col) const { return v_.data()[row + col * order_]; }

  // Makes M triangular, but for a real M's blocks of order 2. Those have equal elements on their diagonal, and
  // elements of opposite signs beside it. False if the iteration does not converge.
  bool reduce_to_schur_form();
  // The order of the diagonal block that ends before `end`, and starts no sooner than `least`.
  Index block_before(Index end, Index least) const {
    return end - 2 >= least && (*this)(end - 1, end - 2) != 0.0 ? 2 : 1;
  }
  // Exchanges the diagonal block `upper` with the next, of order `lower_order`. False, with nothing changed, if
  // their eigenvalues are too close for that to be stable.
  bool exchange(Range upper, Index lower_order);
  // `spike` is a column on the left of M's first rows. Leaves one element of it, which is returned, and makes those
  // rows and columns of M Hessenberg again.
  T reduce_to_hessenberg(std::vector<T> spike);

 private:
  T& at(Index row, Index col) { return m_.data()[row + col * order_]; }

  ShiftPair trailing_shifts(Index row) const;
  void sweep(Range active, const ShiftPair& shifts);
  void standardize(Index row);
  void equalize_diagonal(Index row);
  void triangularize(Index row);

  // M = H^H M H and V = V H, for the reflector H that takes x to a multiple of its first axis, which is returned. H
  // acts from row `first`, and M has zeros in those rows before `first_col` and in those columns from `end_row`.
  template <std::size_t Size>
  T reflect(std::span<T, Size> x, Index first, Index first_col, Index end_row);

  Precision precision_;
  Index order_;
  std::vector<T> m_;
  std::vector<T> v_;
};

extern template class SmallSchur<double>;
extern template class SmallSchur<Scalar>;

}  // namespace blastoff
