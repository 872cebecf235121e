// The variant for NVIDIA's FP64 tensor cores from compute capability 9.0, whose `mma` is ordinary IEEE arithmetic.
//
// Each of 8 warps owns 64 x 32 of the 128 x 128 tile, as 4 x 4 products of shape m16n8k8. With g = lane / 4 and
// t = lane % 4, the instruction wants these (row, depth) elements in each lane's registers:
//
//   A, 16 x 8:  (g, t) (g + 8, t) | (g, t + 4) (g + 8, t + 4)      B, 8 columns x 8:  (g, t) (g, t + 4)
//   C, 16 x 8:  (g, 2t) (g, 2t + 1) (g + 8, 2t) (g + 8, 2t + 1)
//
// Operands are packed as those pairs, lane after lane. A warp then loads a fragment as 512 adjacent bytes, free of
// bank conflicts, and a whole step is one bulk copy that costs the warps no instructions.

#define WARP_ROWS 64
#define WARP_COLS 32
#define FRAGMENTS_DOWN (WARP_ROWS / 16)
#define FRAGMENTS_ACROSS (WARP_COLS / 8)
#define STAGES 4
// One stage is being multiplied and one may still be in a slower warp's hands. The rest are loading.
#define PREFETCH (STAGES - 2)

typedef struct {
  double2 a[STAGES][STEP_SIZE / 2];
  double2 b[STAGES][STEP_SIZE / 2];
  ulong filled[STAGES];  // mbarriers, which change phase each time the ring comes round.
  ulong emptied[STAGES];
} __attribute__((aligned(128))) Stages;

typedef struct {
  global const double* a;
  global const double* b;
} Loader;

#define SHARED(pointer) ((uint)(size_t)(pointer))

INLINE void init_barrier(local ulong* barrier, uint arrivals) {
  __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(SHARED(barrier)), "r"(arrivals) : "memory");
}

INLINE void await_phase(local ulong* barrier, uint round) {
  __asm__ volatile("{ .reg .pred done; RETRY: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                   "@!done bra RETRY; }"
                   ::"r"(SHARED(barrier)), "r"(round & 1) : "memory");
}

INLINE void sync_warp(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

INLINE void copy_step(local double2* to, global const double* from, local ulong* barrier) {
  __asm__ volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                   ::"r"(SHARED(to)), "l"(from), "n"(STEP_SIZE * 8), "r"(SHARED(barrier)) : "memory");
}

INLINE void fetch(const Loader* loader, local Stages* stages, uint step) {
  const uint stage = step % STAGES;
  local ulong* filled = &stages->filled[stage];
  if (step >= STAGES) await_phase(&stages->emptied[stage], step / STAGES - 1);
  __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                   ::"r"(SHARED(filled)), "n"(2 * STEP_SIZE * 8) : "memory");
  copy_step(stages->a[stage], loader->a + (ulong)step * STEP_SIZE, filled);
  copy_step(stages->b[stage], loader->b + (ulong)step * STEP_SIZE, filled);
}

INLINE int2 packed_position(int index, bool is_b) {
  const int element = index % 2;
  const int lane = index / 2 % 32;
  const int run = index / 64 % (TILE / 8);  // Of 32 pairs.
  const int2 base = (int2)(lane / 4, index / (TILE * 8) * 8 + lane % 4);
  return base + (is_b ? (int2)(run * 8, element * 4) : (int2)(run / 2 * 16 + element * 8, run % 2 * 4));
}

INLINE void start_loads(Loader* loader, local Stages* stages, global const double* a, global const double* b,
                        uint steps) {
  loader->a = a;
  loader->b = b;
  if (get_local_id(0) == 0) {
    for (int stage = 0; stage < STAGES; ++stage) {
      init_barrier(&stages->filled[stage], 1);
      init_barrier(&stages->emptied[stage], THREADS / 32);
    }
    __asm__ volatile("fence.proxy.async;" ::: "memory");  // The copy engine must see the barriers.
    for (uint step = 0; step < min(steps, (uint)PREFETCH); ++step) fetch(loader, stages, step);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void await_step(Loader* loader, local Stages* stages, uint step, uint steps) {
  if (get_local_id(0) == 0 && step + PREFETCH < steps) fetch(loader, stages, step + PREFETCH);
  await_phase(&stages->filled[step % STAGES], step / STAGES);
  sync_warp();
}

INLINE void release_step(local Stages* stages, uint step) {
  sync_warp();
  if (get_local_id(0) % 32 == 0) {
    __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];"
                     ::"r"(SHARED(&stages->emptied[step % STAGES])) : "memory");
  }
}

INLINE int2 warp_origin(void) {
  const uint warp = (uint)get_local_id(0) / 32;
  return (int2)(warp % (TILE / WARP_ROWS) * WARP_ROWS, warp / (TILE / WARP_ROWS) * WARP_COLS);
}

INLINE void mma(double* c, double2 a_front, double2 a_back, double2 b) {
  __asm__("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
          : "d"(a_front.x), "d"(a_front.y), "d"(a_back.x), "d"(a_back.y), "d"(b.x), "d"(b.y));
}

INLINE void multiply_step(double* sums, local const Stages* stages, uint step) {
  const int lane = get_local_id(0) % 32;
  UNROLL for (int depth = 0; depth < STEP; depth += 8) {
    local const double2* a = stages->a[step % STAGES] + depth * (TILE / 2) + warp_origin().x * 4 + lane;
    local const double2* b = stages->b[step % STAGES] + depth * (TILE / 2) + warp_origin().y * 4 + lane;
    double2 b_fragment[FRAGMENTS_ACROSS];
    UNROLL for (int j = 0; j < FRAGMENTS_ACROSS; ++j) b_fragment[j] = b[j * 32];
    UNROLL for (int i = 0; i < FRAGMENTS_DOWN; ++i) {
      const double2 front = a[i * 64];
      const double2 back = a[i * 64 + 32];
      UNROLL for (int j = 0; j < FRAGMENTS_ACROSS; ++j) {
        mma(sums + (i * FRAGMENTS_ACROSS + j) * 4, front, back, b_fragment[j]);
      }
    }
  }
}

INLINE int2 sum_position(int sum) {
  const int lane = get_local_id(0) % 32;
  const int2 fragment = (int2)(sum / 4 / FRAGMENTS_ACROSS * 16, sum / 4 % FRAGMENTS_ACROSS * 8);
  return warp_origin() + fragment + (int2)(lane / 4 + sum % 4 / 2 * 8, lane % 4 * 2 + sum % 2);
}
