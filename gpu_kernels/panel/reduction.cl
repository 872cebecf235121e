// One step of the reduction of a square matrix to tridiagonal or bidiagonal form. It is two launches.
//
// The matrix is now M - P Q^H, where P and Q have `count` columns that have yet to be multiplied out. Its column j
// is x. The step makes a reflector of x from row `top` down, applies it by adding a column to P and one to Q, and
// finds the next x, which is column `top` of the adjoint: N - Q P^H.
//
//   tridiagonal   N is M itself, top = j + 1, and the step is also applied from the right, as two more columns
//   bidiagonal    N is a second copy, and the steps alternate between (M, P, Q, top = j) and (N, Q, P, top = j + 1)
//
// Every product with the matrix is thus with its columns, and is made before the reflector is known: v = (1, f x).
// M is gapless, and its elements are below the root of the largest number. x and the other vectors are at offsets
// in `vectors`.
//
// A step works with x scaled to a largest part of about 1. Otherwise x^H M x would underflow in the small corner
// of a badly scaled matrix. The word after x holds the largest part's exponent, above LEAST_EXPONENT.

#define LEAST_EXPONENT (IS_DOUBLE ? -1022 : -126)

INLINE global int* exponent_of(global T* x, int n) { return (global int*)(x + n); }
INLINE int exponent_in(T x) {
  return max(ilogb(fmax(fabs(to_pair(x).x), fabs(to_pair(x).y))), LEAST_EXPONENT) - LEAST_EXPONENT;
}
INLINE REAL scale_for(global T* x, int n) { return ldexp((REAL)1, -LEAST_EXPONENT - *exponent_of(x, n)); }

// One work-group makes the first x, which is column 0, and finds its exponent from row `top` down.
KERNEL start(global const T* m, int n, int top, global T* vectors, long x_at, long diagonal_at) {
  global T* x = vectors + x_at;
  if (get_local_id(0) == 0) {
    *exponent_of(x, n) = 0;
    vectors[diagonal_at] = m[0];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  int largest = 0;
  FOR_EACH(row, top, n) {
    x[row] = m[row];
    largest = max(largest, exponent_in(m[row]));
  }
  atomic_max(exponent_of(x, n), largest);
}

// dots[c] = (column c of M)^H x below row `top`, for c > j. The columns of P come after those of M.
KERNEL column_dots(global const T* m, int n, global const T* p, int count, int j, int top, global T* vectors,
                   long x_at, long next_at, long dots_at) {
  local T products[STRIP * LANES];
  if (get_global_id(0) == 0) *exponent_of(vectors + next_at, n) = 0;
  const REAL scale = scale_for(vectors + x_at, n);
  const int first = j + 1 + get_group_id(0) * STRIP;
  // Going back over the rows, a step starts on the rows that the previous step left in the cache.
  const int start = j % 2 ? n - 1 : top + 1;
  const int direction = j % 2 ? -1 : 1;
  global const T* x = vectors + x_at + start;
  FOR_EACH(i, 0, STRIP * LANES) {
    const int col = first + i / LANES;
    global const T* column = (col < n ? m + (long)col * n : p + (long)(col - n) * n) + start;
    T sum = 0;
    ADD_LANE(sum, row, i % LANES, col < n + count ? n - top - 1 : 0,
             times(conjugated(column[direction * row]), x[direction * row] * scale));
    products[i] = sum;
  }
  sum_lanes(products);
  FOR_EACH(i, 0, min(STRIP, n + count - first)) vectors[dots_at + first + i] = products[i * LANES];
}

#define PARTS (THREADS / ROWS)

INLINE REAL real_dot(T x, T y) { return to_pair(times(conjugated(x), y)).x; }
// |x * scale|^2, which is zero only if x is zero. Elements that are tiny beside the top of their column must still
// be reflected, since they may belong to rows that are as tiny.
INLINE REAL square_of(T x, REAL scale) {
  return is_zero(x) ? 0 : fmax(real_dot(x * scale, x * scale), ldexp((REAL)1, LEAST_EXPONENT));
}

// A work-group does ROWS rows from j on, and works out for itself the few sums over all rows.
KERNEL reflect(global T* m, global const T* adjoint, int n, global T* p, global T* q, int count, int j, int top,
               int hermitian, global T* vectors, long x_at, long next_at, long dots_at, long beta_at, long tau_at,
               long diagonal_at) {
  local Squares all[THREADS];
  local T of_top_row[THREADS];
  local T of_dots[THREADS];
  const int id = get_local_id(0);
  const int row = j + get_group_id(0) * ROWS + id % ROWS;
  const bool is_later = row > j && row < n;
  global const T* x = vectors + x_at;
  global const T* dots = vectors + dots_at;
  const REAL scale = scale_for(vectors + x_at, n);

  // by_top_row = Q(row, :) * P(top, :)^H, and by_dots = Q(row, :) * P^H x.
  T by_top_row = 0;
  T by_dots = 0;
#pragma unroll 4
  for (int l = id / ROWS; l < (is_later ? count : 0); l += PARTS) {
    const T in_q = q[row + (long)l * n];
    by_top_row += times(in_q, conjugated(p[top + (long)l * n]));
    by_dots += times(in_q, dots[n + l]);
  }
  of_top_row[id] = by_top_row;
  of_dots[id] = by_dots;

  // The four sums are for x^H x and, with C = M - P Q^H Hermitian, for x^H C x, C(top, top) and (C x)(top). In the
  // Hermitian case Q is P with each pair of columns swapped.
  Squares own = 0;
  T top_dot = 0;
#pragma unroll 8
  FOR_EACH(i, top + 1, n) own.xy += (Pair)(square_of(x[i], scale), hermitian ? real_dot(x[i] * scale, dots[i]) : 0);
  FOR_EACH(l, 0, hermitian ? count : 0) {
    const T in_q = q[top + (long)l * n];
    own.yz -= (Pair)(real_dot(dots[n + l], dots[n + (l ^ 1)]), real_dot(p[top + (long)l * n], in_q));
    top_dot -= times(in_q, dots[n + l]);
  }
  own.w = to_pair(top_dot).x;
  const T alpha = x[top] * scale;
  const T own_x = row > top && row < n ? x[row] * scale : (T)0;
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

  const Reflector reflector = reflector_for(alpha, (Squares)sums.x);
  const T tau = reflector.tau;
  const T f = reflector.factor;
  const T v = row == top ? ONE : times(f, own_x);
  UNROLL for (int part = 1; part < PARTS; ++part) {
    by_top_row += of_top_row[id + part * ROWS];
    by_dots += of_dots[id + part * ROWS];
  }
  // With C = M - P Q^H: next = C^H(:, top), and w = tau * C^H v.
  T next = stale - by_top_row;
  T w = times(tau, next + times(f, own_dot - by_dots));
  if (hermitian) {
    // w -= |tau|^2 * (v^H C v) / 2 * v, so that H^H C H = C - v w^H - w v^H.
    const T at_top = from_real(to_pair(stale_corner).x + sums.z) + times(f, top_dot);
    const REAL quadratic_form = to_pair(at_top + times(f, top_dot)).x + real_dot(f, f) * sums.y;
    const REAL shift = -real_dot(tau, tau) * quadratic_form / 2;
    w += shift * v;
    next -= times(v, conjugated(times(tau, at_top) + from_real(shift)));
    p[row + (long)(count + 1) * n] = w;
    q[row + (long)(count + 1) * n] = v;
  }
  next -= w;
  p[row + (long)count * n] = v;
  q[row + (long)count * n] = w;
  vectors[next_at + row] = next;
  const int next_top = hermitian ? top + 1 : j + 1;
  atomic_max(exponent_of(vectors + next_at, n), row >= next_top ? exponent_in(next) : 0);
  if (row > top) m[row + (long)j * n] = v;
  if (row == top) {
    vectors[beta_at + j] = reflector.beta / scale;
    vectors[tau_at + j] = tau;
    if (hermitian) vectors[diagonal_at + top] = next;
  }
}

// Copies any view to a column-major matrix, times 2^exponent, in tiles of SIDE x SIDE. `stored_side` is as in
// pack.cl. The other side is the mirror image if `hermitian`, and zero if not. The source's strides count reals.
// Row i comes from row `row_order[i]`, unless `row_order` is null, and columns likewise.
KERNEL copy(global const REAL* from, Strides in_from, int has_imaginary, int conjugate, int stored_side,
            int hermitian, int exponent, global const int* row_order, global const int* col_order, global T* to,
            long to_offset, long ld, long rows, long cols) {
  const long tiles_down = (rows + SIDE - 1) / SIDE;
  FOR_EACH(i, 0, SIDE * SIDE) {
    // Neighbours form a patch of 8 x 4, which wastes little of a cache line in either direction.
    const long to_row = get_group_id(0) % tiles_down * SIDE + i / (8 * SIDE) * 8 + i % 8;
    const long to_col = get_group_id(0) / tiles_down * SIDE + i / 8 % SIDE;
    if (to_row >= rows || to_col >= cols) continue;
    const long row = row_order != 0 ? row_order[to_row] : to_row;
    const long col = col_order != 0 ? col_order[to_col] : to_col;
    const bool mirrored = (col - row) * stored_side < 0;
    global const REAL* source = from + in_from.offset + (mirrored ? col : row) * in_from.row_stride +
                                (mirrored ? row : col) * in_from.col_stride;
    const Pair value = (Pair)(source[0], has_imaginary && !(hermitian && row == col) ? source[1] : 0);
    const T scaled = conjugated_if(conjugate != mirrored, from_pair(ldexp(value, (int2)exponent)));
    to[to_offset + to_row + to_col * ld] = mirrored && !hermitian ? (T)0 : scaled;
  }
}
