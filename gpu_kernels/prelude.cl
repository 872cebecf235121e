// The start of every program. The host defines REAL, the real type of the user's data, and THREADS, the size of a
// work-group.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
// Register arrays must never be passed through memory.
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

// Kahan's compensated sum, whose error does not grow with the number of terms. `excess` starts as zero. The excess
// is dropped once the sum overflows, so that an infinity does not become NaN.
#define ADD_COMPENSATED(Type, sum, excess, term) \
  do {                                           \
    const Type addend = (term)-excess;           \
    const Type total = sum + addend;             \
    const Type error = (total - sum) - addend;   \
    excess = isfinite(error) ? error : (Type)0;  \
    sum = total;                                 \
  } while (0)
