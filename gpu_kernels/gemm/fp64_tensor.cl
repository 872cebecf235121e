// The variant for NVIDIA's FP64 tensor cores, after bulk_ring.cl and warp_tiles.cl.
//
// Operands are packed as the pairs that the instruction wants, lane after lane. A warp then loads a fragment as 512
// adjacent bytes, free of bank conflicts.

#define SPARE_SUMS 0

INLINE int2 packed_position(int i, bool is_b) {
  const int index = i * THREADS + get_local_id(0);
  const int element = index % 2;
  const int owner = index / 2 % 32;
  const int run = index / 64 % (TILE / 8);  // A run is 32 pairs.
  const int2 base = (int2)(owner / 4, index / (TILE * 8) * 8 + owner % 4);
  return base + (is_b ? (int2)(run * 8, element * 4) : (int2)(run / 2 * 16 + element * 8, run % 2 * 4));
}

INLINE void multiply_step(double* sums, local const Stages* stages, uint step, uint steps) {
  UNROLL for (int depth = 0; depth < STEP; depth += 8) {
    local const uint4* a = stages->a[step % STAGES] + depth * (TILE / 2) + warp_origin().x * 4 + lane();
    local const uint4* b = stages->b[step % STAGES] + depth * (TILE / 2) + warp_origin().y * 4 + lane();
    double2 b_fragment[FRAGMENTS_ACROSS];
    UNROLL for (int j = 0; j < FRAGMENTS_ACROSS; ++j) b_fragment[j] = ((local const double2*)b)[j * 32];
    UNROLL for (int i = 0; i < FRAGMENTS_DOWN; ++i) {
      const double2 front = ((local const double2*)a)[i * 64];
      const double2 back = ((local const double2*)a)[i * 64 + 32];
      UNROLL for (int j = 0; j < FRAGMENTS_ACROSS; ++j) {
        mma(sums + (i * FRAGMENTS_ACROSS + j) * 4, front, back, b_fragment[j]);
      }
    }
  }
}
