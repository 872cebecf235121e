// The start of every program. The host defines REAL, the real type of the user's data, and THREADS, the size of a
// work-group.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
// Register arrays must never be passed through memory.
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
