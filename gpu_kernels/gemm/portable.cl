// The variant for any OpenCL 1.2 device. A step is stored depth by depth, with its TILE rows adjacent.
//
// The work-items form a DOWN x ACROSS grid, and each holds ROWS x COLS sums: runs of RUN rows, DOWN * RUN apart,
// and columns likewise. Neighbours thus read neighbouring vectors of local memory, in different banks.
//
//   rows of the tile, RUN = 2:   0 1 | 2 3 | ... | 30 31 | 32 33 | ...
//   x of the owning work-item:    0  |  1  | ... |   15  |   0   | ...
//
// The host also defines ROWS, COLS and STAGES. With two stages in local memory, a step needs one barrier, not two.

#define DOWN (TILE / ROWS)
#define ACROSS (TILE / COLS)
#define RUN ((int)(16 / sizeof(SUM)))
#define LOADS (STEP_VECTORS / THREADS)
#define SPARE_SUMS 0

// 16 bytes move as one load, whatever the precision.
typedef union {
  uint4 bits;
  SUM element[RUN];
} Run;

typedef struct {
  uint4 a[STAGES][STEP_VECTORS];
  uint4 b[STAGES][STEP_VECTORS];
} Stages;

// The next step waits in registers while the current step is multiplied.
typedef struct {
  global const uint4* a;
  global const uint4* b;
  uint4 next_a[LOADS];
  uint4 next_b[LOADS];
} Loader;

INLINE int2 packed_position(int i, bool is_b) {
  const int index = i * THREADS + get_local_id(0);
  return (int2)(index % TILE, index / TILE);
}

INLINE void fetch(Loader* loader) {
  UNROLL for (int i = 0; i < LOADS; ++i) {
    loader->next_a[i] = loader->a[i * THREADS];
    loader->next_b[i] = loader->b[i * THREADS];
  }
  loader->a += STEP_VECTORS;
  loader->b += STEP_VECTORS;
}

INLINE void start_loads(Loader* loader, local Stages* stages, global const uint4* a, global const uint4* b,
                        uint steps) {
  loader->a = a + get_local_id(0);
  loader->b = b + get_local_id(0);
  if (steps > 0) fetch(loader);
}

INLINE void await_step(Loader* loader, local Stages* stages, uint step, uint steps) {
  const int id = get_local_id(0);
  UNROLL for (int i = 0; i < LOADS; ++i) {
    stages->a[step % STAGES][id + i * THREADS] = loader->next_a[i];
    stages->b[step % STAGES][id + i * THREADS] = loader->next_b[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (step + 1 < steps) fetch(loader);
}

INLINE void release_step(local Stages* stages, uint step) {
#if STAGES == 1
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

INLINE void multiply_step(SUM* sums, local const Stages* stages, uint step, uint steps) {
  local const uint4* own_a = stages->a[step % STAGES] + (int)get_local_id(0) % DOWN;
  local const uint4* own_b = stages->b[step % STAGES] + (int)get_local_id(0) / DOWN;
  UNROLL for (int depth = 0; depth < STEP; ++depth) {
    Run a[ROWS / RUN];
    Run b[COLS / RUN];
    UNROLL for (int i = 0; i < ROWS / RUN; ++i) a[i].bits = own_a[depth * (TILE / RUN) + i * DOWN];
    UNROLL for (int j = 0; j < COLS / RUN; ++j) b[j].bits = own_b[depth * (TILE / RUN) + j * ACROSS];
    UNROLL for (int j = 0; j < COLS; ++j) {
      UNROLL for (int i = 0; i < ROWS; ++i) {
        sums[i + j * ROWS] += a[i / RUN].element[i % RUN] * b[j / RUN].element[j % RUN];
      }
    }
  }
}

INLINE int2 sum_position(int sum) {
  const int2 own = (int2)(sum % ROWS, sum / ROWS);
  const int2 item = (int2)((int)get_local_id(0) % DOWN, (int)get_local_id(0) / DOWN);
  return (own / RUN * (int2)(DOWN, ACROSS) + item) * RUN + own % RUN;
}
