// What the kernels for A = L D L^H share.

// For an index that was read from memory. A command that failed may have left anything there.
INLINE int in_range(int index, int n) { return clamp(index, 0, n - 1); }

// For a block of order 2 in D, one unknown of
//
//   | diagonal        beside          |  | unknown |     | x       |
//   | other_beside    other_diagonal  |  | other   |  =  | other_x |
//
// Pivoting makes the elements beside the diagonal dominate the determinant. Dividing by them first keeps the
// determinant's products in range.
INLINE T solved_in_pair(T diagonal, T beside, T other_beside, T other_diagonal, T x, T other_x) {
  const T other_ratio = divided(other_diagonal, other_beside);
  const T determinant = times(divided(diagonal, beside), other_ratio) - ONE;
  return divided(times(other_ratio, divided(x, beside)) - divided(other_x, other_beside), determinant);
}
