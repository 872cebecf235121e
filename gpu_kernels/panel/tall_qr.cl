// QR of a panel that is too tall for one work-group, in one launch for each column.
//
// Dimension 0 of the grid cuts the rows into blocks, and dimension 1 the later columns into sets. Pass j applies
// reflector j - 1 and brings column j up to date. It also multiplies that column x with the later ones, before its
// reflector is known: v = (1, f x). The next pass adds up the blocks' sums, so no group waits for another.

// What one pass leaves for the next. Column x follows it in the buffer.
typedef struct {
  Squares squares[ROW_BLOCKS];  // Of x, below the diagonal.
  // A block's x is divided by this power of two, which is about its norm, to keep its products in range.
  REAL units[ROW_BLOCKS];
  T dots[BLOCK][ROW_BLOCKS];  // For each later column a, x^H a below the diagonal.
  T tops[BLOCK];              // The diagonal's row.
} Handover;

INLINE int exponent_of_norm(Squares squares) {
  const REAL norm = to_pair(reflector_for((T)0, squares).beta).x;
  return clamp(ilogb(norm), IS_DOUBLE ? -1074 : -149, IS_DOUBLE ? 1023 : 127);
}

// sum + x * y, with no rounding left to the compiler. The new x is worked out in two places, and where it is mostly
// rounding errors, a last bit's difference would make its products those of another vector.
INLINE T fused(T x, T y, T sum) {
#if COMPLEX
  return fma(x.xx, y, fma((T)(-x.y, x.y), y.yx, sum));
#else
  return fma(x, y, sum);
#endif
}

// Slot 0 of each set is column j, which every group needs. Its new elements go to the handover, because other groups
// are still reading the old ones.
KERNEL reflect_tall_panel(global T* a, long ld, int all_rows, int first, int width, int j, global T* tau,
                          global const Handover* given, global Handover* left) {
  local Squares squares[THREADS];
  local T products[STRIP * LANES];
  const int rows = all_rows - first;
  const int top = j - 1;
  const int block = get_group_id(0);
  const int blocks = get_num_groups(0);
  const int height = (rows + blocks - 1) / blocks;
  const int begin = block * height;
  const int end = min(rows, begin + height);
  const int set = get_group_id(1);
  global const T* x = (global const T*)(given + 1);
  global T* next_x = (global T*)(left + 1);
  a += first * (ld + 1);
#define COLUMN_OF(slot) (j + ((slot) > 0 ? set * (STRIP - 1) + (slot) : 0))

  // 1. The reflector, and w = conj(tau) * v^H a for each slot
  const int given_blocks = j > 0 ? blocks : 0;
  Squares own_squares = 0;
  FOR_EACH(i, 0, given_blocks) own_squares += given->squares[i];
  const Reflector reflector = reflector_for(j > 0 ? x[top] : (T)0, sum_squares(squares, own_squares));
  FOR_EACH(i, 0, STRIP * LANES) {
    const int col = COLUMN_OF(i / LANES);
    T sum = j > 0 && col < width && i % LANES == 0 ? given->tops[col] : (T)0;
    for (int part = i % LANES; part < (col < width ? given_blocks : 0); part += LANES)
      sum += times(conjugated(element_of_v(reflector, from_real(given->units[part]))), given->dots[col][part]);
    products[i] = sum;
  }
  sum_lanes(products);
#define W_OF(slot) weighted(conjugated(reflector.tau), products[(slot)*LANES])
#define V_AT(row) (j > 0 ? fused(x[row] * reflector.scale, reflector.factor, (T)0) : (T)0)
  const T w_of_x = W_OF(0);
  T w[(STRIP * LANES + THREADS - 1) / THREADS];
  for (int turn = 0; turn * THREADS < STRIP * LANES; ++turn)
    w[turn] = W_OF(min((turn * THREADS + (int)get_local_id(0)) / LANES, STRIP - 1));

  // 2. The new x. The first set stores it, and the column before it.
  own_squares = 0;
  Squares excess = 0;
  FOR_EACH(row, max(begin, max(0, top - 1)), end) {
    const T v = row > top ? V_AT(row) : ONE;
    const T reflected = j < width && row >= top ? fused(-v, w_of_x, a[row + j * ld]) : (T)0;
    ADD_COMPENSATED(Squares, own_squares, excess, squares_of(row > j ? reflected : (T)0));
    if (set == 0) next_x[row] = reflected;
    if (set == 0 && j > 0) a[row + top * ld] = row > top ? v : row == top ? reflector.beta : x[row];
  }
  const Squares of_block = sum_squares(squares, own_squares);
  const int exponent = exponent_of_norm(of_block);
  // In two factors, because a subnormal unit has no reciprocal.
  const Pair scale = ldexp((Pair)1, (int2)(-exponent / 2, exponent / 2 - exponent));
  if (set == 0 && get_local_id(0) == 0) {
    left->squares[block] = of_block;
    left->units[block] = ldexp((REAL)1, exponent);
    if (block == 0 && j > 0) tau[first + top] = reflector.tau;
  }

  // 3. a -= v * w for the later columns, and their products with the new x
  FOR_EACH(i, 0, STRIP * LANES) {
    const int col = COLUMN_OF(i / LANES);
    const bool is_later = col > j && col < width;
    global T* column = a + col * ld;
    const T own_w = w[i / THREADS];
    if (is_later && i % LANES == 0) {
      if (top >= begin && top < end) column[top] -= own_w;
      if (j >= begin && j < end) left->tops[col] = column[j] -= times(V_AT(j), own_w);
    }
    T sum = 0;
    T excess_of_sum = 0;
    for (int batch = max(begin, j + 1) + i % LANES; batch < (is_later ? end : 0); batch += BATCH * LANES) {
      T reflected[BATCH];
      T of_batch = 0;
      UNROLL for (int k = 0; k < BATCH; ++k) {
        const int row = batch + k * LANES;
        const T v = row < end ? V_AT(row) : (T)0;
        const T in_x = row < end ? fused(-v, w_of_x, a[row + j * ld]) : (T)0;
        reflected[k] = row < end ? column[row] - times(v, own_w) : (T)0;
        of_batch += times(conjugated(in_x * scale.x * scale.y), reflected[k]);
      }
      UNROLL for (int k = 0; k < BATCH; ++k) {
        if (batch + k * LANES < end) column[batch + k * LANES] = reflected[k];
      }
      ADD_COMPENSATED(T, sum, excess_of_sum, of_batch);
    }
    products[i] = sum;
  }
  sum_lanes(products);
  FOR_EACH(slot, 1, STRIP) {
    if (COLUMN_OF(slot) < width) left->dots[COLUMN_OF(slot)][block] = products[slot * LANES];
  }
}
