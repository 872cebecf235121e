// The variant for any OpenCL 1.2 device. A step is stored depth by depth, with its TILE rows adjacent.
//
// The work-items form a SIDE x SIDE grid, and each holds 8 x 8 sums: runs of RUN rows, SIDE * RUN apart, and
// columns likewise. Neighbours thus read neighbouring vectors of local memory, in different banks.
//
//   rows of the tile, RUN = 2:   0 1 | 2 3 | ... | 30 31 | 32 33 | ...
//   x of the owning work-item:    0  |  1  | ... |   15  |   0   | ...

#define SPAN 8
#define SIDE (TILE / SPAN)
#define RUN ((int)(16 / sizeof(PACKED)))
#define VECTORS_PER_STEP (STEP_SIZE / RUN)
#define LOADS (VECTORS_PER_STEP / THREADS)

// 16 bytes move as one load, whatever the precision.
typedef union {
  uint4 bits;
  PACKED element[RUN];
} Run;

typedef struct {
  uint4 a[VECTORS_PER_STEP];
  uint4 b[VECTORS_PER_STEP];
} Stages;

// The next step waits in registers while this one is multiplied.
typedef struct {
  global const uint4* a;
  global const uint4* b;
  uint4 next_a[LOADS];
  uint4 next_b[LOADS];
} Loader;

INLINE int2 packed_position(int index, bool is_b) { return (int2)(index % TILE, index / TILE); }

INLINE void fetch(Loader* loader) {
  UNROLL for (int i = 0; i < LOADS; ++i) {
    loader->next_a[i] = loader->a[i * THREADS];
    loader->next_b[i] = loader->b[i * THREADS];
  }
  loader->a += VECTORS_PER_STEP;
  loader->b += VECTORS_PER_STEP;
}

INLINE void start_loads(Loader* loader, local Stages* stages, global const PACKED* a, global const PACKED* b,
                        uint steps) {
  loader->a = (global const uint4*)a + get_local_id(0);
  loader->b = (global const uint4*)b + get_local_id(0);
  if (steps > 0) fetch(loader);
}

INLINE void await_step(Loader* loader, local Stages* stages, uint step, uint steps) {
  const int id = get_local_id(0);
  UNROLL for (int i = 0; i < LOADS; ++i) {
    stages->a[id + i * THREADS] = loader->next_a[i];
    stages->b[id + i * THREADS] = loader->next_b[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (step + 1 < steps) fetch(loader);
}

INLINE void release_step(local Stages* stages, uint step) { barrier(CLK_LOCAL_MEM_FENCE); }

INLINE void multiply_step(PACKED* sums, local const Stages* stages, uint step) {
  const int x = (int)get_local_id(0) % SIDE;
  const int y = (int)get_local_id(0) / SIDE;
  UNROLL for (int depth = 0; depth < STEP; ++depth) {
    Run a[SPAN / RUN];
    Run b[SPAN / RUN];
    UNROLL for (int i = 0; i < SPAN / RUN; ++i) {
      a[i].bits = stages->a[depth * (TILE / RUN) + i * SIDE + x];
      b[i].bits = stages->b[depth * (TILE / RUN) + i * SIDE + y];
    }
    UNROLL for (int j = 0; j < SPAN; ++j) {
      UNROLL for (int i = 0; i < SPAN; ++i) {
        sums[i + j * SPAN] += a[i / RUN].element[i % RUN] * b[j / RUN].element[j % RUN];
      }
    }
  }
}

INLINE int2 sum_position(int sum) {
  const int2 own = (int2)(sum % SPAN, sum / SPAN);
  const int2 item = (int2)((int)get_local_id(0) % SIDE, (int)get_local_id(0) / SIDE);
  return (own / RUN * SIDE + item) * RUN + own % RUN;
}
