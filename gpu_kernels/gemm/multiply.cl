// Multiplies packed A and B into a real, column-major C. One work-group computes one tile, and dimension 1 of the
// launch is the batch.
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

// A triangular operand is cut into blocks along its diagonal, and a tile takes only the steps that lie wholly in
// the stored triangle. triangles.cl adds the diagonal blocks, so no infinity is ever multiplied by a structural
// zero. `stored_side` is as in pack.cl. `tiles_per_block` is (n, 0) for a triangular A and (0, n) for a triangular
// B. Returns the first step and the number of steps.
INLINE uint2 steps_of_tile(uint2 tile, uint steps, int stored_side, uint2 tiles_per_block, uint first_block,
                           uint steps_per_block) {
  if (stored_side == 0) return (uint2)(0, steps);
  const uint block =
      first_block + (tiles_per_block.x != 0 ? tile.x / tiles_per_block.x : tile.y / tiles_per_block.y);
  if (stored_side < 0) return (uint2)(0, block * steps_per_block);
  const uint first = min(steps, (block + 1) * steps_per_block);
  return (uint2)(first, steps - first);
}

// C = A * B if `sign` is 0, and otherwise C += sign * A * B.
//
//   rows_per_col    0 for a general C. Otherwise tiles wholly outside C's triangle are skipped, and this is the
//                   number of reals in an element, negated for an upper triangle.
//   diagonal_tile   how many tiles across the diagonal meets the top of C; it may be negative
//   slice_steps     if not 0, dimension 1 of the launch cuts the depth of one product into slices of this size
KERNEL multiply(global const uint4* a, long a_offset, global const uint4* b, long b_offset, uint all_steps,
                global REAL* c, long c_offset, long ldc, long rows, long cols, int sign, int stored_side,
                uint2 tiles_per_block, uint first_block, uint steps_per_block, int rows_per_col, int diagonal_tile,
                uint slice_steps) {
  local Stages stages;
  const uint tiles_down = (rows + TILE - 1) / TILE;
  const uint2 tile = tile_of_group(tiles_down);
  const uint layer = get_group_id(1);
  const uint2 range =
      slice_steps != 0 ? (uint2)(layer * slice_steps, min(slice_steps, all_steps - layer * slice_steps))
                       : steps_of_tile(tile, all_steps, stored_side, tiles_per_block, first_block, steps_per_block);
  const int past_diagonal = (int)tile.y - diagonal_tile - (int)(tile.x / max(1u, abs(rows_per_col)));
  const bool is_skipped = rows_per_col > 0 ? past_diagonal > 0 : rows_per_col < 0 && past_diagonal < 0;
  const uint steps = is_skipped ? 0 : range.y;
  const long product = slice_steps != 0 ? 0 : layer;
  a += a_offset + ((product * tiles_down + tile.x) * all_steps + range.x) * STEP_VECTORS;
  b += b_offset + ((product * ((cols + TILE - 1) / TILE) + tile.y) * all_steps + range.x) * STEP_VECTORS;

  Loader loader;
  start_loads(&loader, &stages, a, b, steps);
  SUM sums[SUMS + SPARE_SUMS];
  UNROLL for (int i = 0; i < SUMS + SPARE_SUMS; ++i) sums[i] = 0;

#pragma unroll 1
  for (uint step = 0; step < steps; ++step) {
    await_step(&loader, &stages, step, steps);
    multiply_step(sums, &stages, step, steps);
    release_step(&stages, step);
  }

  c += c_offset + (long)tile.x * TILE + (layer * cols + (long)tile.y * TILE) * ldc;
  const int rows_here = is_skipped ? 0 : min(rows - (long)tile.x * TILE, (long)TILE);
  const int cols_here = min(cols - (long)tile.y * TILE, (long)TILE);
  // All loads come before all stores, so that they overlap.
  if (sign != 0) {
    UNROLL for (int i = 0; i < SUMS; ++i) {
      const int2 position = sum_position(i);
      if (position.x < rows_here && position.y < cols_here) {
        sums[i] = c[position.x + position.y * ldc] + (SUM)sign * sums[i];
      }
    }
  }
  UNROLL for (int i = 0; i < SUMS; ++i) {
    const int2 position = sum_position(i);
    if (position.x < rows_here && position.y < cols_here) c[position.x + position.y * ldc] = (REAL)sums[i];
  }
}

// C = S if `sign` is 0, and otherwise C += sign * S. S is the sum, in order, of the gapless results of the slices.
KERNEL add_slices(global const REAL* slices, int count, global REAL* c, long c_offset, long ldc, long rows,
                  long cols, int sign) {
  const long i = get_global_id(0);
  if (i >= rows * cols) return;
  SUM sum = 0;
#pragma unroll 8
  for (int slice = 0; slice < count; ++slice) sum += slices[i + slice * rows * cols];
  c += c_offset + i % rows + i / rows * ldc;
  *c = (REAL)(sign != 0 ? *c + (SUM)sign * sum : sum);
}
