// A = L L^H in the lower triangle of one diagonal block, by one work-group. Each strip is factored in local memory
// and then subtracted from the trailing matrix.
//
// A pivot that is not positive stays on the diagonal, where the host finds it. The columns after it mean nothing.

#define PITCH (STRIP + 1)  // Keeps neighbouring rows in different banks.

KERNEL factor_block(global T* a, Strides in_a, int size) {
  local T strip[BLOCK * PITCH];
  local REAL diagonal[STRIP];
  a += in_a.offset;
#define AT(row, col) a[(row)*in_a.row_stride + (col)*in_a.col_stride]

  for (int left = 0; left < size; left += STRIP) {
    const int width = min(STRIP, size - left);
    FOR_EACH(i, left * STRIP, BLOCK * STRIP) {
      const int2 at = (int2)(i / STRIP, i % STRIP);
      strip[at.x * PITCH + at.y] = at.x < size && left + at.y <= at.x ? AT(at.x, left + at.y) : (T)0;
    }
    barrier(ALL_MEMORY);

    for (int j = 0; j < width; ++j) {
      local const T* pivot_row = strip + (left + j) * PITCH;
      FOR_EACH(row, left + j, size) {
        // L(row, j) = (A(row, j) - L(row, 0:j) * L(j, 0:j)^H) / sqrt(pivot). Every row works the pivot out for
        // itself, which saves a barrier.
        REAL pivot = to_pair(pivot_row[j]).x;
        T x = strip[row * PITCH + j];
        UNROLL for (int l = 0; l < STRIP - 1; ++l) {
          if (l < j) {
            pivot -= to_pair(times(pivot_row[l], conjugated(pivot_row[l]))).x;
            x -= times(strip[row * PITCH + l], conjugated(pivot_row[l]));
          }
        }
        const REAL root = pivot > 0 ? sqrt(pivot) : pivot;
        if (row == left + j) diagonal[j] = root;
        if (row > left + j) strip[row * PITCH + j] = x / root;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }

    FOR_EACH(i, left * STRIP, size * STRIP) {
      const int2 at = (int2)(i / STRIP, i % STRIP);
      if (left + at.y < at.x) AT(at.x, left + at.y) = strip[at.x * PITCH + at.y];
      if (left + at.y == at.x) AT(at.x, at.x) = from_pair((Pair)(diagonal[at.y], 0));
    }
    // A22 -= L21 * L21^H. A work-item takes one row of a later strip.
    FOR_EACH(i, (left / STRIP + 1) * BLOCK, (size + STRIP - 1) / STRIP * BLOCK) {
      const int row = i % BLOCK;
      const int first_col = i / BLOCK * STRIP;
      if (row < first_col || row >= size) continue;
      T x[STRIP];
      UNROLL for (int j = 0; j < STRIP; ++j) x[j] = first_col + j <= row ? AT(row, first_col + j) : (T)0;
      UNROLL for (int l = 0; l < STRIP; ++l) {
        UNROLL for (int j = 0; j < STRIP; ++j) {
          x[j] -= times(strip[row * PITCH + l], conjugated(strip[(first_col + j) * PITCH + l]));
        }
      }
      UNROLL for (int j = 0; j < STRIP; ++j) {
        if (first_col + j <= row) AT(row, first_col + j) = x[j];
      }
    }
    barrier(ALL_MEMORY);
  }
}
