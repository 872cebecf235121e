// LU with partial pivoting of a panel, strip by strip. Rows, columns and pivots count from 0 in the whole matrix.
//
//   | s  s  u  u  u |     factor_strip: one work-group, since every column ends in a search of all its rows
//   | s  s  .  .  . |     update_panel: one work-group for each other column of the panel
//   | s  s  .  .  . |
//
// No work-group waits for another, so nothing depends on how many the device runs at once.

// Crout's order, which stores each element twice only. Pass j computes L(:, j - 1) = A(:, j - 1) / pivot and then
// A(:, j) -= L(:, 0:j) * U(0:j, j), and finds the pivot of column j. `top` has the finished rows.
KERNEL factor_strip(global T* a, long ld, int all_rows, int first, int width, global int* pivots) {
  local T top[STRIP][STRIP];
  local uint contests[STRIP + 1][3];
  const int rows = all_rows - first;
  a += first * (ld + 1);
  FOR_EACH(i, 0, 3 * (STRIP + 1)) contests[i / 3][i % 3] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int j = 0; j <= width; ++j) {
    const bool has_column = j < width;
    const T pivot = j > 0 ? as_divisor(top[j - 1][j - 1]) : ONE;
    const T reciprocal = reciprocal_if_safe(pivot);
    const T previous_u = j > 0 && has_column ? top[j - 1][j] : (T)0;
    const int earlier = has_column ? j - 1 : 0;
    T u[STRIP - 2];
    UNROLL for (int l = 0; l < STRIP - 2; ++l) u[l] = l < earlier ? top[l][j] : (T)0;

    REAL largest = -1;
    int largest_row = j;
    FOR_EACH_BATCH(batch, j, rows) {
      T x[BATCH];
      T multipliers[BATCH];
      UNROLL for (int i = 0; i < BATCH; ++i) {
        const int row = batch + i * THREADS;
        x[i] = row < rows && has_column ? a[row + j * ld] : (T)0;
        multipliers[i] = row < rows && j > 0 ? a[row + (j - 1) * ld] : (T)0;
        UNROLL for (int l = 0; l < STRIP - 2; ++l) {
          x[i] -= times(row < rows && l < earlier ? a[row + l * ld] : (T)0, u[l]);
        }
      }
      UNROLL for (int i = 0; i < BATCH; ++i) {
        const int row = batch + i * THREADS;
        multipliers[i] = quotient(multipliers[i], pivot, reciprocal);
        x[i] -= times(multipliers[i], previous_u);
        if (row < rows && j > 0) a[row + (j - 1) * ld] = multipliers[i];
        if (row < rows && j > 0 && has_column) a[row + j * ld] = x[i];
        const REAL size = pivot_size(x[i]);
        if (row < rows && size > largest) {
          largest = size;
          largest_row = row;
        }
      }
    }

    const int best = row_of(best_bid(contests[j], largest >= 0, bid_for(largest, largest_row)));
    FOR_EACH(col, 0, has_column ? width : 0) {
      const T displaced = a[j + col * ld];
      top[j][col] = a[best + col * ld];
      a[best + col * ld] = displaced;
      if (col == 0) pivots[first + j] = first + best;
    }
    barrier(ALL_MEMORY);
    // U(j, col) = A(j, col) - L(j, 0:j) * U(0:j, col)
    FOR_EACH(col, j + 1, width) {
      T sum = top[j][col];
      UNROLL for (int l = 0; l < STRIP - 2; ++l) {
        if (l < j) sum -= times(top[j][l], top[l][col]);
      }
      top[j][col] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  FOR_EACH(i, 0, width * width) a[i % width + i / width * ld] = top[i % width][i / width];
}

// Makes `count` swaps at once, by following each row that they touch back to where its contents come from.
// `moves` and each column of `values` have room for 2 * count entries.
INLINE void make_swaps(global T* a, long ld, int rows, int cols, global const int* pivots, int first, int count,
                       int backwards, local int* pivot_rows, local int2* moves, local T* values) {
  // A failed command may have left anything in `pivots`, and the host learns of the failure only later.
  FOR_EACH(i, 0, count) pivot_rows[i] = clamp(pivots[first + i], 0, rows - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH(move, 0, 2 * count) {
    const int to = move < count ? first + move : pivot_rows[move - count];
    bool is_repeated = move >= count && to >= first && to < first + count;
    int from = to;
    for (int i = count - 1; i >= 0; --i) {
      const int other = pivot_rows[i];
      is_repeated |= i < move - count && other == to;
      from = from == first + i ? other : from == other ? first + i : from;
    }
    moves[move] = is_repeated || from == to ? (int2)-1 : backwards ? (int2)(to, from) : (int2)(from, to);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH(i, 0, 2 * count * cols) {
    const int from = moves[i % (2 * count)].x;
    if (from >= 0) values[i] = a[from + i / (2 * count) * ld];
  }
  barrier(ALL_MEMORY);
  FOR_EACH(i, 0, 2 * count * cols) {
    const int to = moves[i % (2 * count)].y;
    if (to >= 0) a[to + i / (2 * count) * ld] = values[i];
  }
  barrier(ALL_MEMORY);
}

// Swaps a column's rows. For a column after the strip, also u = inverse(L11) * a1 and then a2 -= L21 * u.
KERNEL update_panel(global T* a, long ld, int rows, int first_col, int first, int width, global const int* pivots) {
  local int pivot_rows[STRIP];
  local int2 moves[2 * STRIP];
  local T values[2 * STRIP];
  local T triangle[STRIP][STRIP];
  const int number = first_col + get_group_id(0);
  const bool is_after = number >= first;
  global T* column = a + (is_after ? number + width : number) * ld;
  global const T* strip = a + first * ld;

  FOR_EACH(i, 0, STRIP * STRIP) {
    const int2 at = (int2)(i % STRIP, i / STRIP);
    triangle[at.x][at.y] = at.x < width && at.y < width ? strip[first + at.x + at.y * ld] : (T)0;
  }
  make_swaps(column, ld, rows, 1, pivots, first, width, false, pivot_rows, moves, values);
  FOR_EACH(i, 0, STRIP) values[i] = i < width ? column[first + i] : (T)0;
  barrier(ALL_MEMORY);

  T u[STRIP];
  UNROLL for (int i = 0; i < STRIP; ++i) {
    u[i] = values[i];
    UNROLL for (int l = 0; l < STRIP; ++l) {
      if (l < i) u[i] -= times(triangle[i][l], u[l]);
    }
    if (is_after && i < width && get_local_id(0) == 0) column[first + i] = u[i];
  }
  // Only a panel's last strip can be narrow, and no column comes after the last strip.
  FOR_EACH_BATCH(batch, first + STRIP, is_after ? rows : 0) {
    T x[BATCH];
    UNROLL for (int i = 0; i < BATCH; ++i) {
      const int row = batch + i * THREADS;
      x[i] = row < rows ? column[row] : (T)0;
      UNROLL for (int l = 0; l < STRIP; ++l) x[i] -= times(row < rows ? strip[row + l * ld] : (T)0, u[l]);
    }
    UNROLL for (int i = 0; i < BATCH; ++i) {
      if (batch + i * THREADS < rows) column[batch + i * THREADS] = x[i];
    }
  }
}

#define SWAPS 128

// LAPACK's laswp. One work-group does SWAP_COLS columns.
KERNEL swap_rows(global T* a, long offset, long ld, int rows, int all_cols, global const int* pivots, int first,
                 int count, int backwards) {
  local int pivot_rows[SWAPS];
  local int2 moves[2 * SWAPS];
  local T values[2 * SWAPS * SWAP_COLS];
  const int first_col = get_group_id(0) * SWAP_COLS;
  for (int done = 0; done < count; done += SWAPS) {
    const int size = min(SWAPS, count - done);
    make_swaps(a + offset + first_col * ld, ld, rows, min(SWAP_COLS, all_cols - first_col), pivots,
               backwards ? first + count - done - size : first + done, size, backwards, pivot_rows, moves, values);
  }
}
