// Single precision on Hopper's BF16 tensor cores, after bulk_ring.cl, warp_tiles.cl and bf16_parts.cl.
//
// With a = a0 + a1 + a2 and b likewise, a b = a0 b0 + (a0 b1 + a0 b2 + a1 b0 + a1 b1 + a2 b0): the high term and
// five low terms. The three terms left out are together under one rounding error of FP32. Tensor cores truncate as
// they add, which would bias a long sum, so they add the high terms of one step only, and keep the low terms in a
// separate sum. The FP32 units add up the tensor cores' results.
//
// Steps that stayed whole go to the FP64 tensor cores, at a third of the speed.

#define SPARE_SUMS SUMS  // The low terms.
// Truncating the low terms' sum over this many steps costs far less than a rounding error of the whole.
#define FOLD_STEPS 16

// OpenCL C is compiled for sm_90, which has no `wgmma`. See device/ptx_target.h.
#define SM_90A "// sm_90a only: "

#define FOUR(c, i) "+f"(c[i]), "+f"(c[i + 1]), "+f"(c[i + 2]), "+f"(c[i + 3])
#define SIXTEEN(c, i) FOUR(c, i), FOUR(c, i + 4), FOUR(c, i + 8), FOUR(c, i + 12)
#define REGISTERS(c) SIXTEEN(c, 0), SIXTEEN(c, 16), SIXTEEN(c, 32), SIXTEEN(c, 48)

// The address, and the distances to the next core along the depth and down the rows, all in units of 16 bytes.
INLINE ulong descriptor(local const uint* step, int plane, int row, int depth) {
  const uint address = (SHARED(core_at(step, row, 0)) & 0x3ffff) / 16;
  return as_ulong((uint2)(address + (8 << 16) + plane * (PLANE_WORDS / 4) + depth * (TILE / 8), 16));
}

// Four warps start c = a * b, or c += a * b, for 64 x 128 of the tile and a depth of 16.
INLINE void start_product(float* c, ulong a, ulong b, bool adds) {
  __asm__ volatile(
      SM_90A
      "{ .reg .pred adds; setp.ne.u32 adds, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, %64, %65, adds, 1, 1, 0, 0; }"
      : REGISTERS(c)
      : "l"(a), "l"(b), "r"((uint)adds)
      : "memory");
}

INLINE void commit_products(void) { __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

INLINE void multiply_parts(float* sums, local const uint* a, local const uint* b) {
  const int row = warp_origin().x / 64 * 64;
  float high[SUMS];
  float* low = sums + SUMS;
  __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" : REGISTERS(low)::"memory");
  UNROLL for (int depth = 0; depth < STEP; depth += 16) {
    start_product(high, descriptor(a, 0, row, depth), descriptor(b, 0, 0, depth), depth > 0);
  }
  commit_products();
  UNROLL for (int depth = 0; depth < STEP; depth += 16) {
    UNROLL for (int i = 0; i < 3; ++i) {
      UNROLL for (int j = i == 0; i + j < 3; ++j) {
        start_product(low, descriptor(a, i, row, depth), descriptor(b, j, 0, depth), true);
      }
    }
  }
  commit_products();
  __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 1;" : REGISTERS(high)::"memory");
  UNROLL for (int i = 0; i < SUMS; ++i) sums[i] += high[i];
  __asm__ volatile("" : REGISTERS(sums));  // The additions above overlap the low terms' products.
  __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" : REGISTERS(low)::"memory");
}

// A lane has depths 2t and 2t + 1 where the instruction expects t and t + 4. A and B agree, so the sum is the same.
INLINE void multiply_in_double(float* sums, local const uint* a, bool whole_a, local const uint* b, bool whole_b) {
  double2 top[STEP / 8];
  double2 bottom[STEP / 8];
  UNROLL for (int i = 0; i < STEP / 8; ++i) {
    top[i] = convert_double2(unpacked(a, whole_a, warp_origin().x, i * 8));
    bottom[i] = convert_double2(unpacked(a, whole_a, warp_origin().x + 8, i * 8));
  }
  UNROLL for (int j = 0; j < FRAGMENTS_ACROSS; ++j) {
    double part[4] = {sums[j * 4], sums[j * 4 + 1], sums[j * 4 + 2], sums[j * 4 + 3]};
    UNROLL for (int i = 0; i < STEP / 8; ++i) {
      mma(part, (double2)(top[i].x, bottom[i].x), (double2)(top[i].y, bottom[i].y),
          convert_double2(unpacked(b, whole_b, j * 8, i * 8)));
    }
    UNROLL for (int i = 0; i < 4; ++i) sums[j * 4 + i] = (float)part[i];
  }
}

INLINE void fold_low_terms(float* sums) {
  UNROLL for (int i = 0; i < SUMS; ++i) {
    sums[i] += sums[SUMS + i];
    sums[SUMS + i] = 0;
  }
}

INLINE void multiply_step(float* sums, local const Stages* stages, uint step, uint steps) {
  local const uint* a = (local const uint*)stages->a[step % STAGES];
  local const uint* b = (local const uint*)stages->b[step % STAGES];
  if (is_whole(a) | is_whole(b)) {
    fold_low_terms(sums);  // Folding frees the low terms' registers.
    is_whole(b) ? multiply_in_double(sums, a, is_whole(a), b, true) : multiply_in_double(sums, a, true, b, false);
  } else {
    multiply_parts(sums, a, b);
    if (step % FOLD_STEPS == FOLD_STEPS - 1 || step + 1 == steps) fold_low_terms(sums);
  }
}
