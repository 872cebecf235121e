// What the tensor-core variants share. Each warp owns WARP_ROWS x WARP_COLS of the tile, as fragments of 16 x 8.
// With g = lane / 4 and t = lane % 4, the FP64 instruction has these (row, depth) elements in each lane's
// registers:
//
//   A, 16 x 8:  (g, t) (g + 8, t) | (g, t + 4) (g + 8, t + 4)      B, 8 columns x 8:  (g, t) (g, t + 4)
//   C, 16 x 8:  (g, 2t) (g, 2t + 1) (g + 8, 2t) (g + 8, 2t + 1)
//
// The host also defines WARP_ROWS.

#define WARP_COLS (32 * SUMS / WARP_ROWS)
#define FRAGMENTS_DOWN (WARP_ROWS / 16)
#define FRAGMENTS_ACROSS (WARP_COLS / 8)

INLINE uint lane(void) { return (uint)get_local_id(0) % 32; }

INLINE int2 warp_origin(void) {
  const uint warp = (uint)get_local_id(0) / 32;
  return (int2)(warp % (TILE / WARP_ROWS) * WARP_ROWS, warp / (TILE / WARP_ROWS) * WARP_COLS);
}

// c += a * b for one fragment, in ordinary IEEE arithmetic.
INLINE void mma(double* c, double2 a_front, double2 a_back, double2 b) {
  __asm__("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
          : "d"(a_front.x), "d"(a_front.y), "d"(a_back.x), "d"(a_back.y), "d"(b.x), "d"(b.y));
}

INLINE int2 sum_position(int sum) {
  const int2 fragment = (int2)(sum / 4 / FRAGMENTS_ACROSS * 16, sum / 4 % FRAGMENTS_ACROSS * 8);
  return warp_origin() + fragment + (int2)(lane() / 4 + sum % 4 / 2 * 8, lane() % 4 * 2 + sum % 2);
}
