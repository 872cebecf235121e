// For the kernels in which one work-group goes through a block of a matrix, STRIP rows or columns at a time.

#define ONE from_real(1)
#define ALL_MEMORY (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FOR_EACH(i, first, end) for (int i = (first) + get_local_id(0); i < (end); i += THREADS)

// A store keeps later loads waiting, so a work-item loads this many of its rows before it stores any.
#define BATCH (sizeof(T) > 8 ? 2 : 4)
#define FOR_EACH_BATCH(row, first, end) for (int row = (first) + get_local_id(0); row < (end); row += BATCH * THREADS)

typedef struct {
  long offset;
  long row_stride;
  long col_stride;
} Strides;

INLINE bool is_zero(T x) { return all(to_pair(x) == (Pair)0); }
// |re| + |im|, which BLAS compares in its search for the largest element.
INLINE REAL size_of(T x) { return fabs(to_pair(x).x) + fabs(to_pair(x).y); }

// Division is too slow for the serial part of a solve. Returns zero if the reciprocal might be out of range.
INLINE T reciprocal_if_safe(T diagonal) {
  const REAL size = size_of(diagonal);
  return size > 0x1p-100f && size < 0x1p100f ? divided(ONE, diagonal) : (T)0;
}

// x / divisor, given reciprocal_if_safe(divisor).
INLINE T quotient(T x, T divisor, T reciprocal) {
  if (is_zero(reciprocal)) return divided(x, divisor);
  const T estimate = times(x, reciprocal);
#if COMPLEX
  return estimate;
#else
  // One Newton step makes the estimate as good as a division, and exact where a division is exact.
  const T corrected = fma(fma(-estimate, divisor, x), reciprocal, estimate);
  return isfinite(corrected) ? corrected : estimate;
#endif
}
