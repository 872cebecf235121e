// The diagonal blocks of a triangular matrix: C = A * B, or C = inverse(A) * (B + C) by substitution, for each
// BLOCK x BLOCK block of A and the same rows of B and C. Dimension 1 of the launch is the block.
//
// A work-group holds BLOCK x COLS of B in local memory. A solve goes down it in strips:
//
//   | \        |     \  one work-item for each column solves the strip's small triangle,
//   | -  .     |     -  then one for each row below takes the strip out of that row
//   | -  .  .  |
//
// An upper triangle is a lower one read backwards. If B is C itself, a solve is C = inverse(A) * C.

#define PITCH (COLS + 1)  // Keeps neighbouring rows in different banks.

typedef struct {
  global const T* origin;
  long row_stride;
  long col_stride;
  int conjugate;
} Triangle;

INLINE T entry(Triangle a, int row, int col) {
  return conjugated_if(a.conjugate, a.origin[row * a.row_stride + col * a.col_stride]);
}

INLINE void add_row_times(T* sums, T factor, local const T* row) {
  UNROLL for (int col = 0; col < COLS; ++col) sums[col] += times(factor, row[col]);
}

// Rows past the end repeat the last one. What they give is never stored.
INLINE void load_strip(local T* strip, Triangle a, int top, int size) {
  FOR_EACH(i, 0, STRIP * STRIP) {
    const int row = min(top + i % STRIP, size - 1);
    strip[i] = entry(a, row, min(top + i / STRIP, row));
  }
}

INLINE void solve_strip(local const T* strip, local const T* reciprocals, int unit, local T* column) {
  T x[STRIP];
  UNROLL for (int i = 0; i < STRIP; ++i) {
    x[i] = column[i * PITCH];
    UNROLL for (int l = 0; l < STRIP; ++l) {
      if (l < i) x[i] -= times(strip[i + l * STRIP], x[l]);
    }
    if (!unit) x[i] = quotient(x[i], strip[i + i * STRIP], reciprocals[i]);
  }
  UNROLL for (int i = 0; i < STRIP; ++i) column[i * PITCH] = x[i];
}

// Element i of a tile, in the order in which it lies in global memory.
INLINE int2 tile_position(int i, Strides strides) {
  return strides.row_stride == 1 ? (int2)(i % BLOCK, i / BLOCK) : (int2)(i / COLS, i % COLS);
}

KERNEL diagonal_blocks(global const T* restrict matrix, Strides in_a, global const T* b, Strides in_b, global T* c,
                       Strides in_c, long order, long all_cols, int lower, int unit, int conjugate, int solve) {
  local T tile[BLOCK * PITCH];
  local T strip[STRIP * STRIP];
  local T reciprocals[BLOCK];
  const long first_col = (long)get_group_id(0) * COLS;
  const int cols = min(all_cols - first_col, (long)COLS);
  const int size = min(order - (long)get_group_id(1) * BLOCK, (long)BLOCK);
  const long first = (long)get_group_id(1) * BLOCK + (lower ? 0 : size - 1);
  const int direction = lower ? 1 : -1;
  const Triangle a = {matrix + in_a.offset + first * (in_a.row_stride + in_a.col_stride), direction * in_a.row_stride,
                      direction * in_a.col_stride, conjugate};
  const bool adds = solve && b + in_b.offset != c + in_c.offset;
  b += in_b.offset + first * in_b.row_stride + first_col * in_b.col_stride;
  c += in_c.offset + first * in_c.row_stride + first_col * in_c.col_stride;

  FOR_EACH(i, 0, BLOCK * COLS) {
    const int2 at = tile_position(i, in_b);
    T value = 0;
    if (at.x < size && at.y < cols) {
      value = b[direction * at.x * in_b.row_stride + at.y * in_b.col_stride];
      if (adds) value += c[direction * at.x * in_c.row_stride + at.y * in_c.col_stride];
    }
    tile[at.x * PITCH + at.y] = value;
  }
  FOR_EACH(row, 0, solve ? BLOCK : 0) {
    reciprocals[row] = reciprocal_if_safe(row < size ? entry(a, row, row) : ONE);
  }
  load_strip(strip, a, 0, size);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  for (int top = 0; top < (solve ? size : 0); top += STRIP) {
    FOR_EACH(col, 0, COLS) solve_strip(strip, reciprocals + top, unit, tile + top * PITCH + col);
    barrier(CLK_LOCAL_MEM_FENCE);
    load_strip(strip, a, top + STRIP, size);
    FOR_EACH(row, top + STRIP, size) {
      T sums[COLS] = {0};
      UNROLL for (int l = 0; l < STRIP; ++l) add_row_times(sums, entry(a, row, top + l), tile + (top + l) * PITCH);
      UNROLL for (int col = 0; col < COLS; ++col) tile[row * PITCH + col] -= sums[col];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  FOR_EACH(row, 0, size) {
    T sums[COLS];
    const T diagonal = entry(a, row, row);
    UNROLL for (int col = 0; col < COLS; ++col) {
      const T own = tile[row * PITCH + col];
      sums[col] = solve || unit ? own : times(diagonal, own);
    }
#pragma unroll 8
    for (int l = 0; l < (solve ? 0 : row); ++l) add_row_times(sums, entry(a, row, l), tile + l * PITCH);
    UNROLL for (int col = 0; col < COLS; ++col) {
      if (col < cols) c[direction * row * in_c.row_stride + col * in_c.col_stride] = sums[col];
    }
  }
}

// The start of an inverse or of Q. Each work-group does a column, whose one is `diagonal` rows down from its own number.
KERNEL set_identity(global T* a, long offset, long ld, long rows, long diagonal) {
  const long col = get_group_id(0);
  for (long row = get_local_id(0); row < rows; row += THREADS) {
    a[offset + row + col * ld] = row == col + diagonal ? ONE : (T)0;
  }
}
