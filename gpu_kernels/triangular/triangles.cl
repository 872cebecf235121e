// The parts of a triangular matrix along its diagonal, which the multiply kernel cannot take. Each work-group has
// COLS columns of B and C. An upper triangle is read backwards, as a lower triangle.

typedef struct {
  global T* origin;
  long row_stride;
  long col_stride;
} View;

INLINE long offset_in(Strides in, long row, long col) {
  return in.offset + row * in.row_stride + col * in.col_stride;
}

INLINE global T* element(View view, int row, int col) {
  return view.origin + row * view.row_stride + col * view.col_stride;
}

// A, and the group's columns of B and C, from row `first` on.
#define DECLARE_VIEWS(first)                                                                                \
  const int direction = lower ? 1 : -1;                                                                     \
  const long first_col = (long)get_group_id(0) * COLS;                                                      \
  const int cols = min(all_cols - first_col, (long)COLS);                                                   \
  const View a = {matrix + offset_in(in_a, first, first), direction * in_a.row_stride,                      \
                  direction * in_a.col_stride};                                                             \
  const View b = {all_b + offset_in(in_b, first, first_col), direction * in_b.row_stride, in_b.col_stride}; \
  const View c = {all_c + offset_in(in_c, first, first_col), direction * in_c.row_stride, in_c.col_stride}

// Element i of `rows` x COLS, in the order in which they lie in global memory.
INLINE int2 tile_position(int i, int rows, Strides strides) {
  return strides.row_stride == 1 ? (int2)(i % rows, i / rows) : (int2)(i / COLS, i % COLS);
}

// C = A * B for each BLOCK x BLOCK block on A's diagonal. Dimension 1 of the launch is the block.
KERNEL multiply_blocks(global T* matrix, Strides in_a, global T* all_b, Strides in_b, global T* all_c, Strides in_c,
                       long order, long all_cols, int lower, int unit, int conjugate) {
  local T tile[BLOCK * COLS] __attribute__((aligned(16)));
  const int size = min(order - (long)get_group_id(1) * BLOCK, (long)BLOCK);
  const long first = (long)get_group_id(1) * BLOCK + (lower ? 0 : size - 1);
  DECLARE_VIEWS(first);

  FOR_EACH(i, 0, BLOCK * COLS) {
    const int2 at = tile_position(i, BLOCK, in_b);
    tile[at.x * COLS + at.y] = at.x < size && at.y < cols ? *element(b, at.x, at.y) : (T)0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // Two work-items share a row.
  FOR_EACH(i, 0, 2 * BLOCK) {
    const int row = min(i % BLOCK, size - 1);
    local const T* part = tile + i / BLOCK * (COLS / 2);
    const T diagonal = conjugated_if(conjugate, *element(a, row, row));
    T sums[COLS / 2];
    UNROLL for (int j = 0; j < COLS / 2; ++j) {
      sums[j] = unit ? part[row * COLS + j] : times(diagonal, part[row * COLS + j]);
    }
#pragma unroll 16
    for (int l = 0; l < row; ++l) {
      const T factor = conjugated_if(conjugate, *element(a, row, l));
      UNROLL for (int j = 0; j < COLS / 2; ++j) sums[j] = plus_times(sums[j], factor, part[l * COLS + j]);
    }
    UNROLL for (int j = 0; j < COLS / 2; ++j) {
      const int col = i / BLOCK * (COLS / 2) + j;
      if (i % BLOCK < size && col < cols) *element(c, row, col) = sums[j];
    }
  }
}

// Sets a block of the identity, as the start of an inverse or of Q. Each work-group does a column.
KERNEL set_identity(global T* a, long offset, long ld, long rows, long diagonal) {
  const long col = get_group_id(0);
  for (long row = get_local_id(0); row < rows; row += THREADS) {
    a[offset + row + col * ld] = row == col + diagonal ? ONE : (T)0;
  }
}
