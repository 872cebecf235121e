// C = inverse(A) * (B + C) for a triangle of up to ORDER rows, or inverse(A) * C if B is C. Follows triangles.cl.
//
// Each work-item keeps ROWS rows of the group's columns in its registers. The group goes down the rows in strips:
//
//   | \        |     \  one work-item for each column solves the strip's small triangle,
//   | -  .     |     -  then each updates its own rows: x -= A(rows, strip) * x(strip)
//   | -  .  .  |
//
// Local memory holds two strips, so that a strip needs only two barriers.

#define ROWS (ORDER / THREADS)
#if ROWS <= 2
#define FOR_OWN_ROWS(r) UNROLL for (int r = 0; r < ROWS; ++r)
#else
#define FOR_OWN_ROWS(r) for (int r = 0; r < ROWS; ++r)
#endif

// Rows past the end repeat the last row. Their results are never stored.
INLINE void load_strip(local T* strip, View a, int conjugate, int top, int size) {
  FOR_EACH(i, 0, STRIP * STRIP) {
    const int row = min(top + i % STRIP, size - 1);
    strip[i] = conjugated_if(conjugate, *element(a, row, min(top + i / STRIP, row)));
  }
}

INLINE void solve_strip(local const T* strip, local const T* reciprocals, int unit, local T* column) {
  T x[STRIP];
  UNROLL for (int i = 0; i < STRIP; ++i) {
    x[i] = column[i * COLS];
    UNROLL for (int l = 0; l < STRIP; ++l) {
      if (l < i) x[i] = plus_times(x[i], -strip[i + l * STRIP], x[l]);
    }
    if (!unit) x[i] = quotient(x[i], strip[i + i * STRIP], reciprocals[i]);
  }
  UNROLL for (int i = 0; i < STRIP; ++i) column[i * COLS] = x[i];
}

KERNEL substitute(global T* matrix, Strides in_a, global T* all_b, Strides in_b, global T* all_c, Strides in_c,
                  long order, long all_cols, int lower, int unit, int conjugate) {
  local T solved[2][STRIP * COLS] __attribute__((aligned(16)));
  local T strips[2][STRIP * STRIP];
  local T reciprocals[ORDER];
  const int size = order;
  const long first = lower ? 0 : size - 1;
  DECLARE_VIEWS(first);
  const int own_row = get_local_id(0) * ROWS;

  T x[ROWS][COLS];
  FOR_OWN_ROWS(r) {
    const int row = min(own_row + r, size - 1);
    UNROLL for (int col = 0; col < COLS; ++col) {
      x[r][col] = *element(b, row, min(col, cols - 1));
      if (b.origin != c.origin) x[r][col] += *element(c, row, min(col, cols - 1));
    }
    reciprocals[own_row + r] = reciprocal_if_safe(conjugated_if(conjugate, *element(a, row, row)));
  }
  load_strip(strips[0], a, conjugate, 0, size);
  barrier(ALL_MEMORY);  // Other work-items will overwrite the elements of C that were just read.

  for (int top = 0; top < size; top += STRIP) {
    const int turn = top / STRIP % 2;
    // These loads overlap the serial part. Rows that are finished, or that do not exist, compute what nobody reads.
    T factors[ROWS][STRIP];
    FOR_OWN_ROWS(r) {
      const int row = own_row + r;
      const bool is_below = row >= top + STRIP && row < size;
      UNROLL for (int l = 0; l < STRIP; ++l) factors[r][l] = is_below ? *element(a, row, top + l) : (T)0;
      if (row / STRIP == top / STRIP) {
        UNROLL for (int col = 0; col < COLS; ++col) solved[turn][row % STRIP * COLS + col] = x[r][col];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // The first work-items are busy loading the next strip, so the last work-items solve the current strip.
    for (int col = THREADS - 1 - get_local_id(0); col < COLS; col += THREADS) {
      solve_strip(strips[turn], reciprocals + top, unit, solved[turn] + col);
    }
    load_strip(strips[1 - turn], a, conjugate, top + STRIP, size);
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_EACH(i, 0, STRIP * COLS) {
      const int2 at = tile_position(i, STRIP, in_c);
      if (top + at.x < size && at.y < cols) *element(c, top + at.x, at.y) = solved[turn][at.x * COLS + at.y];
    }
    if (own_row + ROWS > top + STRIP && own_row < size) {
      UNROLL for (int l = 0; l < STRIP; ++l) {
        FOR_OWN_ROWS(r) {
          const T factor = -conjugated_if(conjugate, factors[r][l]);
          UNROLL for (int col = 0; col < COLS; ++col) {
            x[r][col] = plus_times(x[r][col], factor, solved[turn][l * COLS + col]);
          }
        }
      }
    }
  }
}
