// How the bf16-split variant packs. A float is exactly the sum of three BF16 numbers, each at most 2^-8 of the
// part before, and a step has a plane for each part. A plane is made of the 8 x 8 cores of 128 bytes that `wgmma`
// reads:
//
//              depth 0-7  8-15   16-23  24-31
//   rows 0-7         0     1      32     33
//   rows 8-15        2     3      34     35
//
// A step that the tensor cores would multiply less accurately than FP32 does stays whole: the first two planes hold
// its floats, and the third is marked with a NaN.

#define OWN_FORMAT
#define PLANE_WORDS (STEP_SIZE / 2)
#define WHOLE_MARK 0xffffffffu

// Between these sizes, no part of a number and no sum of a step's products underflows or overflows.
#define LEAST_SIZE 0x1p-51f
#define GREATEST_SIZE 0x1p60f
// The tensor cores truncate. In a sum of fewer steps, truncation can cost more than FP32's few roundings.
#define LEAST_STEPS (128 / STEP)
// Terms below this share of the largest do not make a sum long.
#define NEGLIGIBLE 0x1p-12f

INLINE int2 packed_position(int i, bool is_b) {
  const int core = (i / 2 * THREADS + (int)get_local_id(0)) / 32;
  const int2 corner = (int2)(core % (TILE / 4) / 2 * 8, core / (TILE / 4) * 16 + core % 2 * 8);
  return corner + (int2)(lane() / 4, lane() % 4 * 2 + i % 2);
}

INLINE local const uint* core_at(local const uint* step, int row, int depth) {
  return step + depth / 16 * (TILE * 8) + row * 8 + depth % 16 * 4;
}

INLINE uint rounded(float2 pair) {
  uint word;
  __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(pair.y), "f"(pair.x));
  return word;
}

INLINE float2 widened(uint word) { return (float2)(as_float(word << 16), as_float(word & 0xffff0000u)); }

// How many work-items of the group meet the condition.
INLINE uint count_of(bool condition) {
  uint count;
  __asm__ volatile("{ .reg .pred own; setp.ne.u32 own, %1, 0; bar.red.popc.u32 %0, 0, own; }"
                   : "=r"(count)
                   : "r"((uint)condition)
                   : "memory");
  return count;
}

// Each work-item judges its own elements. A work-item with only zeros, such as padding, has no say.
INLINE bool suits_tensor_cores(const float* values) {
  float largest = 0;
  bool in_range = true;
  UNROLL for (int i = 0; i < PACKS; ++i) {
    const float size = fabs(values[i]);
    largest = fmax(largest, size);
    in_range &= size == 0 | (size >= LEAST_SIZE & size <= GREATEST_SIZE);
  }
  int notable = 0;
  UNROLL for (int i = 0; i < PACKS; ++i) notable += fabs(values[i]) > largest * NEGLIGIBLE;
  const uint dense = count_of(notable >= PACKS / 4);
  const uint sparse = count_of(notable > 0 & notable < PACKS / 4);
  return count_of(!in_range) == 0 && 8 * sparse <= dense;
}

INLINE void pack_step(const float* values, global uint4* packed, uint steps) {
  const bool stays_whole = steps < LEAST_STEPS || !suits_tensor_cores(values);
  UNROLL for (int i = 0; i < PACKS; i += 2) {
    global uint* word = (global uint*)packed + i / 2 * THREADS + get_local_id(0);
    float2 rest = (float2)(values[i], values[i + 1]);
    const uint whole[3] = {as_uint(rest.x), as_uint(rest.y), WHOLE_MARK};
    UNROLL for (int plane = 0; plane < 3; ++plane) {
      const uint part = rounded(rest);
      word[plane * PLANE_WORDS] = stays_whole ? whole[plane] : part;
      rest -= widened(part);
    }
  }
}

INLINE bool is_whole(local const uint* step) { return step[2 * PLANE_WORDS] == WHOLE_MARK; }

// The two floats that this lane has in a core, from either format.
INLINE float2 unpacked(local const uint* step, bool whole, int row, int depth) {
  local const uint* word = core_at(step, row, depth) + lane();
  if (whole) return (float2)(as_float(word[0]), as_float(word[PLANE_WORDS]));
  return widened(word[2 * PLANE_WORDS]) + widened(word[PLANE_WORDS]) + widened(word[0]);
}
