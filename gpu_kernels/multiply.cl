// C = A * B, or C += A * B, for packed A and B and a real, column-major C. One work-group computes one tile.
//
// Tiles are numbered down bands of BAND slivers, so that the work-groups running at one time cover a squarish part
// of C and find each other's operands in the cache:
//
//   0 2 4 6     (BAND = 2)
//   1 3 5 7
//   8 ...

#define BAND 8u

INLINE uint2 tile_of_group(uint tiles_down) {
  const uint tiles_per_band = BAND * ((uint)get_num_groups(0) / tiles_down);
  const uint top = (uint)get_group_id(0) / tiles_per_band * BAND;
  const uint within = (uint)get_group_id(0) % tiles_per_band;
  const uint height = min(BAND, tiles_down - top);
  return (uint2)(top + within % height, within / height);
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void multiply(
    global const PACKED* a, long a_offset, global const PACKED* b, long b_offset, uint steps, global REAL* c,
    long c_offset, long ldc, long rows, long cols, int accumulate) {
  local Stages stages;
  const uint2 tile = tile_of_group((rows + TILE - 1) / TILE);
  const long sliver_size = (long)steps * STEP_SIZE;

  Loader loader;
  start_loads(&loader, &stages, a + a_offset + tile.x * sliver_size, b + b_offset + tile.y * sliver_size, steps);
  PACKED sums[SUMS];
  UNROLL for (int i = 0; i < SUMS; ++i) sums[i] = 0;

#pragma unroll 1
  for (uint step = 0; step < steps; ++step) {
    await_step(&loader, &stages, step, steps);
    multiply_step(sums, &stages, step);
    release_step(&stages, step);
  }

  c += c_offset + (long)tile.x * TILE + (long)tile.y * TILE * ldc;
  const int rows_here = min(rows - (long)tile.x * TILE, (long)TILE);
  const int cols_here = min(cols - (long)tile.y * TILE, (long)TILE);
  // All loads come before all stores, so that they overlap.
  if (accumulate) {
    UNROLL for (int i = 0; i < SUMS; ++i) {
      const int2 position = sum_position(i);
      if (position.x < rows_here && position.y < cols_here) sums[i] += c[position.x + position.y * ldc];
    }
  }
  UNROLL for (int i = 0; i < SUMS; ++i) {
    const int2 position = sum_position(i);
    if (position.x < rows_here && position.y < cols_here) c[position.x + position.y * ldc] = (REAL)sums[i];
  }
}
