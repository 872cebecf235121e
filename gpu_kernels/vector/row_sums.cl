// The sum of the moduli in each row of a triangle, whose largest is the infinity norm. Follows strips.cl.

// A work-item has one row. `side` is the sign of (column - row) in the triangle.
KERNEL sum_rows(global const T* a, Strides in, int n, int side, int unit, global T* sums) {
  const int row = get_global_id(0);
  if (row >= n) return;
  global const T* line = a + in.offset + row * in.row_stride;
  // Neighbours keep to the same column, so they all start from the far edge.
  const int first = side < 0 ? 0 : n - 1;
  const int count = abs(row - first) + !unit;
  REAL sum = unit;
  REAL excess = 0;
#pragma unroll 8
  for (int i = 0; i < count; ++i) {
    const Pair x = to_pair(line[(first - side * i) * in.col_stride]);
    ADD_COMPENSATED(REAL, sum, excess, COMPLEX ? hypot(x.x, x.y) : fabs(x.x));
  }
  sums[row] = from_real(sum);
}
