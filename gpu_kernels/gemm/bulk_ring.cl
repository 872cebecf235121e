// The loads of the variants for NVIDIA's compute capability 9.0: a ring of STAGES steps in local memory. A step is
// one bulk copy for each operand, which costs the warps no instructions.

#define STAGES 4
// One stage is being multiplied and one may still be in a slower warp's hands. The other stages are loading.
#define PREFETCH (STAGES - 2)

typedef struct {
  uint4 a[STAGES][STEP_VECTORS];
  uint4 b[STAGES][STEP_VECTORS];
  ulong filled[STAGES];  // mbarriers, which change phase each time the ring comes round.
  ulong emptied[STAGES];
} __attribute__((aligned(128))) Stages;

typedef struct {
  global const uint4* a;
  global const uint4* b;
} Loader;

#define SHARED(pointer) ((uint)(size_t)(pointer))

INLINE void init_barrier(local ulong* barrier, uint arrivals) {
  __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(SHARED(barrier)), "r"(arrivals) : "memory");
}

INLINE void await_phase(local ulong* barrier, uint round) {
  __asm__ volatile(
      "{ .reg .pred done; RETRY: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      "@!done bra RETRY; }" ::"r"(SHARED(barrier)),
      "r"(round & 1)
      : "memory");
}

INLINE void sync_warp(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

// Bulk copies use shared memory through the async proxy, which a barrier alone does not order with ordinary
// accesses.
INLINE void fence_for_copies(void) { __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void copy_step(local uint4* to, global const uint4* from, local ulong* barrier) {
  __asm__ volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(SHARED(to)),
      "l"(from), "n"(STEP_BYTES), "r"(SHARED(barrier))
      : "memory");
}

INLINE void fetch(const Loader* loader, local Stages* stages, uint step) {
  const uint stage = step % STAGES;
  local ulong* filled = &stages->filled[stage];
  if (step >= STAGES) {
    await_phase(&stages->emptied[stage], step / STAGES - 1);
    fence_for_copies();  // Every warp's loads of the stage come before its refill.
  }
  __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(SHARED(filled)),
                   "n"(2 * STEP_BYTES)
                   : "memory");
  copy_step(stages->a[stage], loader->a + (ulong)step * STEP_VECTORS, filled);
  copy_step(stages->b[stage], loader->b + (ulong)step * STEP_VECTORS, filled);
}

INLINE void start_loads(Loader* loader, local Stages* stages, global const uint4* a, global const uint4* b,
                        uint steps) {
  loader->a = a;
  loader->b = b;
  if (get_local_id(0) == 0) {
    for (int stage = 0; stage < STAGES; ++stage) {
      init_barrier(&stages->filled[stage], 1);
      init_barrier(&stages->emptied[stage], THREADS / 32);
    }
    fence_for_copies();  // The copy engine must see the barriers.
    for (uint step = 0; step < min(steps, (uint)PREFETCH); ++step) fetch(loader, stages, step);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void await_step(Loader* loader, local Stages* stages, uint step, uint steps) {
  if (get_local_id(0) == step % (THREADS / 32) * 32 && step + PREFETCH < steps)
    fetch(loader, stages, step + PREFETCH);
  await_phase(&stages->filled[step % STAGES], step / STAGES);
  sync_warp();
}

INLINE void release_step(local Stages* stages, uint step) {
  sync_warp();
  if (get_local_id(0) % 32 == 0) {
    __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(SHARED(&stages->emptied[step % STAGES]))
                     : "memory");
  }
}
