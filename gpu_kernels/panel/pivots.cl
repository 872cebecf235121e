// The search for a pivot: the first row whose element is largest.

// If NaN lost to zeros, the matrix would seem singular.
INLINE REAL pivot_size(T x) { return isnan(size_of(x)) ? INFINITY : size_of(x); }
// The column below a zero pivot is zero, and dividing it by 1 leaves it so.
INLINE T as_divisor(T pivot) { return is_zero(pivot) ? ONE : pivot; }

// A row's bid is three words, to be compared in order. Sizes have no sign, so their bits sort in the same order.
INLINE uint3 bid_for(REAL size, int row) {
  union {
    REAL size;
    ulong bits;
  } number = {.bits = 0};
  number.size = size;
  return (uint3)((uint)(number.bits >> 32), (uint)number.bits, ~(uint)row);
}
INLINE int row_of(uint3 bid) { return ~bid.z; }
INLINE REAL size_in(uint3 bid) {
  union {
    REAL size;
    ulong bits;
  } number = {.bits = upsample(bid.x, bid.y)};
  return number.size;
}

// The highest bid among the work-items that take part, or zero. `contest` is three words that start as zero. The
// barriers also order the group's earlier stores. There are no branches: PoCL 3.1 miscompiles them across barriers.
INLINE uint3 best_bid(local uint* contest, bool takes_part, uint3 bid) {
  atomic_max(contest, takes_part ? bid.x : 0);
  barrier(ALL_MEMORY);
  takes_part &= bid.x == contest[0];
  atomic_max(contest + 1, takes_part ? bid.y : 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(contest + 2, takes_part & (bid.y == contest[1]) ? bid.z : 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  return (uint3)(contest[0], contest[1], contest[2]);
}
