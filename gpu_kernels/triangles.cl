// The diagonal blocks of a triangular matrix: C = A * B, or C = inverse(A) * B by substitution, for each BLOCK x BLOCK
// block of A and the same rows of B and C. A solve may be in place. Dimension 1 of the launch is the block.
//
// A work-item takes one column, ROWS rows at a time, so every element of A is one load for the whole work-group:
//
//   | \            |
//   | - \          |      - the rows in hand, times the column so far
//   | - - \        |      \ then their own small triangle
//
// An upper triangle is a lower one read backwards.

#define ROWS 8

typedef struct {
  long offset;
  long row_stride;
  long col_stride;
} Strides;

KERNEL diagonal_blocks(global const T* restrict a, Strides in_a, global const T* b, Strides in_b, global T* c,
                       Strides in_c, long order, long cols, int lower, int unit, int conjugate, int solve) {
  const long col = get_global_id(0);
  if (col >= cols) return;
  const int size = min(order - (long)get_group_id(1) * BLOCK, (long)BLOCK);
  const long first = (long)get_group_id(1) * BLOCK + (lower ? 0 : size - 1);
  const int direction = lower ? 1 : -1;
  a += in_a.offset + first * (in_a.row_stride + in_a.col_stride);
  b += in_b.offset + first * in_b.row_stride + col * in_b.col_stride;
  c += in_c.offset + first * in_c.row_stride + col * in_c.col_stride;
  const long a_across = direction * in_a.col_stride;
  const long b_down = direction * in_b.row_stride;
  const long c_down = direction * in_c.row_stride;

  for (int top = 0; top < size; top += ROWS) {
    // Rows past the end repeat the last one, and are not stored.
    global const T* row[ROWS];
    T x[ROWS];
    T sum[ROWS];
    UNROLL for (int i = 0; i < ROWS; ++i) {
      const int clamped = min(top + i, size - 1);
      row[i] = a + clamped * direction * in_a.row_stride;
      x[i] = b[clamped * b_down];
      sum[i] = 0;
    }

#pragma unroll 4
    for (int l = 0; l < top; ++l) {
      const T known = solve ? c[l * c_down] : b[l * b_down];
      UNROLL for (int i = 0; i < ROWS; ++i) sum[i] += times(conjugated_if(conjugate, row[i][l * a_across]), known);
    }

    UNROLL for (int l = 0; l < ROWS; ++l) {
      const long column = min(top + l, size - 1) * a_across;
      const T diagonal = conjugated_if(conjugate, row[l][column]);
      if (solve) {
        x[l] = unit ? x[l] - sum[l] : divided(x[l] - sum[l], diagonal);
        sum[l] = x[l];
      } else {
        sum[l] += unit ? x[l] : times(diagonal, x[l]);
      }
      UNROLL for (int i = 0; i < ROWS; ++i) {
        if (i > l) sum[i] += times(conjugated_if(conjugate, row[i][column]), x[l]);
      }
    }

    UNROLL for (int i = 0; i < ROWS; ++i) {
      if (top + i < size) c[(top + i) * c_down] = sum[i];
    }
  }
}
