// One step of the reduction of a square matrix to tridiagonal or bidiagonal form. It is two launches.
//
// The matrix is now M - P Q^H, where P and Q have `count` columns that have yet to be multiplied out. Its column j is
// x. The step makes a reflector of x from row `top` down, applies it by adding a column to P and one to Q, and finds
// the next x, which is column `top` of the adjoint: N - Q P^H.
//
//   tridiagonal   N is M itself, top = j + 1, and the step is also applied from the right, as two more columns
//   bidiagonal    N is a second copy, and the steps alternate between (M, P, Q, top = j) and (N, Q, P, top = j + 1)
//
// Every product with the matrix is thus with its columns, and is made before the reflector is known: v = (1, f x).
// M is gapless, and scaled so that the cube of its norm is in range. The other vectors are at offsets in `notes`.

// dots[c] = (column c of M)^H x below row `top`, for c > j. The columns of P come after those of M.
KERNEL column_dots(global const T* m, int n, global const T* p, int count, int j, int top, global T* notes, long x_at,
                   long dots_at) {
  local T products[STRIP * LANES];
  const int first = j + 1 + get_group_id(0) * STRIP;
  // Going back over the rows, a step starts on those that the last one left in the cache.
  const int start = j % 2 ? n - 1 : top + 1;
  const int direction = j % 2 ? -1 : 1;
  global const T* x = notes + x_at + start;
  FOR_EACH(i, 0, STRIP * LANES) {
    const int col = first + i / LANES;
    global const T* column = (col < n ? m + (long)col * n : p + (long)(col - n) * n) + start;
    T sum = 0;
#pragma unroll 8
    for (int row = i % LANES; row < (col < n + count ? n - top - 1 : 0); row += LANES) {
      sum += times(conjugated(column[direction * row]), x[direction * row]);
    }
    products[i] = sum;
  }
  sum_lanes(products);
  FOR_EACH(i, 0, min(STRIP, n + count - first)) notes[dots_at + first + i] = products[i * LANES];
}

#define PARTS (THREADS / ROWS)

INLINE REAL real_dot(T x, T y) { return to_pair(times(conjugated(x), y)).x; }
INLINE T from_real(REAL x) { return from_pair((Pair)(x, 0)); }

// A work-group does ROWS rows from j on, and works out for itself the few sums over all rows.
KERNEL reflect(global T* m, global const T* adjoint, int n, global T* p, global T* q, int count, int j, int top,
               int hermitian, global T* notes, long x_at, long next_at, long dots_at, long beta_at, long tau_at,
               long diagonal_at) {
  local Squares all[THREADS];
  local T of_top_row[THREADS];
  local T of_dots[THREADS];
  const int id = get_local_id(0);
  const int row = j + get_group_id(0) * ROWS + id % ROWS;
  const bool is_later = row > j && row < n;
  global const T* x = notes + x_at;
  global const T* dots = notes + dots_at;

  // The row of Q, times row `top` of P and times P^H x.
  T by_top_row = 0;
  T by_dots = 0;
#pragma unroll 4
  for (int l = id / ROWS; l < (is_later ? count : 0); l += PARTS) {
    const T own = q[row + (long)l * n];
    by_top_row += times(own, conjugated(p[top + (long)l * n]));
    by_dots += times(own, dots[n + l]);
  }
  of_top_row[id] = by_top_row;
  of_dots[id] = by_dots;

  // With C for the Hermitian matrix: x^H x, x^H C x, C(top, top) and (C x)(top). Q is then P with its pairs swapped.
  Squares own = 0;
  T top_dot = 0;
#pragma unroll 8
  FOR_EACH(i, top + 1, n) own.xy += (Pair)(real_dot(x[i], x[i]), hermitian ? real_dot(x[i], dots[i]) : 0);
  FOR_EACH(l, 0, hermitian ? count : 0) {
    const T in_q = q[top + (long)l * n];
    own.yz -= (Pair)(real_dot(dots[n + l], dots[n + (l ^ 1)]), real_dot(p[top + (long)l * n], in_q));
    top_dot -= times(in_q, dots[n + l]);
  }
  own.w = to_pair(top_dot).x;
  const T alpha = x[top];
  const T own_x = row > top && row < n ? x[row] : (T)0;
  const T own_dot = is_later ? dots[row] : (T)0;
  const T stale = is_later ? adjoint[row + (long)top * n] : (T)0;
  const T stale_corner = hermitian ? adjoint[top + (long)top * n] : (T)0;
  const T stale_top_dot = hermitian ? dots[top] : (T)0;
  const Squares sums = sum_squares(all, own);
#if COMPLEX
  barrier(CLK_LOCAL_MEM_FENCE);
  top_dot = stale_top_dot + (T)(sums.w, sum_squares(all, (Squares)top_dot.y).x);
#else
  top_dot = stale_top_dot + sums.w;
#endif
  if (id >= ROWS || row >= n) return;

  // An x so small that its squares underflow is far below the matrix's rounding errors.
  const bool is_negligible = sums.x < LEAST_PLAIN_SQUARES;
  const Reflector reflector = reflector_for(alpha, (Squares)(is_negligible ? 0 : sums.x));
  const T tau = reflector.tau;
  const T f = is_negligible ? (T)0 : reflector.factor;
  const T v = row == top ? ONE : times(f, own_x);
  UNROLL for (int part = 1; part < PARTS; ++part) {
    by_top_row += of_top_row[id + part * ROWS];
    by_dots += of_dots[id + part * ROWS];
  }
  T next = stale - by_top_row;
  T w = times(tau, next + times(f, own_dot - by_dots));
  if (hermitian) {
    const T at_top = from_real(to_pair(stale_corner).x + sums.z) + times(f, top_dot);
    const REAL form = to_pair(at_top + times(f, top_dot)).x + real_dot(f, f) * sums.y;
    const REAL shift = -real_dot(tau, tau) * form / 2;
    w += shift * v;
    next -= times(v, conjugated(times(tau, at_top) + from_real(shift)));
    p[row + (long)(count + 1) * n] = w;
    q[row + (long)(count + 1) * n] = v;
  }
  next -= w;
  p[row + (long)count * n] = v;
  q[row + (long)count * n] = w;
  notes[next_at + row] = next;
  if (row > top) m[row + (long)j * n] = v;
  if (row == top) {
    notes[beta_at + j] = reflector.beta;
    notes[tau_at + j] = tau;
    if (hermitian) notes[diagonal_at + top] = next;
  }
}

// Copies any view to a column-major matrix, times 2^exponent, in tiles of SIDE x SIDE. `stored_side` is as in pack.cl.
// The other side is the mirror image if `hermitian`, and zero if not. The source's strides count reals.
KERNEL copy(global const REAL* from, Strides in_from, int has_imaginary, int conjugate, int stored_side, int hermitian,
            int exponent, global T* to, long to_offset, long ld, long rows, long cols) {
  const long tiles_down = (rows + SIDE - 1) / SIDE;
  FOR_EACH(i, 0, SIDE * SIDE) {
    // Neighbours form a patch of 8 x 4, which wastes little of a cache line in either direction.
    const long row = get_group_id(0) % tiles_down * SIDE + i / (8 * SIDE) * 8 + i % 8;
    const long col = get_group_id(0) / tiles_down * SIDE + i / 8 % SIDE;
    if (row >= rows || col >= cols) continue;
    const bool mirrored = (col - row) * stored_side < 0;
    global const REAL* source =
        from + in_from.offset + (mirrored ? col : row) * in_from.row_stride + (mirrored ? row : col) * in_from.col_stride;
    const Pair value = (Pair)(source[0], has_imaginary && !(hermitian && row == col) ? source[1] : 0);
    const T scaled = conjugated_if(conjugate != mirrored, from_pair(ldexp(value, (int2)exponent)));
    to[to_offset + row + col * ld] = mirrored && !hermitian ? (T)0 : scaled;
  }
}
