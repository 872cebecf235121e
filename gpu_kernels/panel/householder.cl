// Householder reflectors H = I - tau v v^H, made as LAPACK's larfg makes them.

// A sum of squares, also scaled up and down by a power of two. At least one of the three sums is in range.
typedef VECTOR_OF(REAL, 4) Squares;
#define IS_DOUBLE (sizeof(REAL) == 8)
#define SQUARES_SCALE ldexp((REAL)1, IS_DOUBLE ? 600 : 87)
#define LEAST_PLAIN_SQUARES ldexp((REAL)1, IS_DOUBLE ? -900 : -80)

INLINE Squares squares_of(T x) {
  const Squares scales = (Squares)(1, SQUARES_SCALE, 1 / SQUARES_SCALE, 0);
  const Squares real = to_pair(x).x * scales;
  const Squares imaginary = to_pair(x).y * scales;
  return COMPLEX ? real * real + imaginary * imaginary : real * real;
}

#define RADIX 8

// Sums `own` over the group. `all` has THREADS entries. The barriers also order earlier stores to global memory.
INLINE Squares sum_squares(local Squares* all, Squares own) {
  const int id = get_local_id(0);
  all[id] = own;
  barrier(ALL_MEMORY);
  int count = THREADS;
  UNROLL for (; count > RADIX; count /= RADIX) {
    if (id < count / RADIX) {
      UNROLL for (int i = 1; i < RADIX; ++i) own += all[id + i * (count / RADIX)];
      all[id] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  Squares sum = 0;
  UNROLL for (int i = 0; i < count; ++i) sum += all[i];
  return sum;
}

// H^H takes (alpha, x) to (beta, 0). Below its leading 1, v = (x * scale) * factor.
typedef struct {
  T tau;
  T beta;
  T factor;
  REAL scale;
} Reflector;

INLINE Reflector reflector_for(T alpha, Squares of_x) {
  const Squares all = of_x + squares_of(alpha);
  const bool is_tiny = all.x < LEAST_PLAIN_SQUARES;
  const bool is_plain = isfinite(all.x) && !is_tiny;
  const REAL scale = is_plain ? 1 : is_tiny ? SQUARES_SCALE : 1 / SQUARES_SCALE;
  const REAL beta = -copysign(sqrt(is_plain ? all.x : is_tiny ? all.y : all.z), to_pair(alpha).x);
  const T difference = alpha * scale - from_real(beta);
  const Reflector reflector = {-difference / beta, from_real(beta / scale), divided(ONE, difference), scale};
  const Reflector identity = {(T)0, alpha, (T)0, 1};
  return of_x.y == 0 && to_pair(alpha).y == 0 ? identity : reflector;
}

INLINE T element_of_v(Reflector reflector, T x) { return times(x * reflector.scale, reflector.factor); }

// tau * product. A reflector with tau = 0 changes nothing, even if the product is not finite.
INLINE T weighted(T tau, T product) { return is_zero(tau) ? (T)0 : times(tau, product); }

// The work-items share out STRIP dot products, so that each has one running sum.
#define LANES (THREADS > STRIP ? THREADS / STRIP : 1)

// Adds `term` for row = first, first + stride, ... before `end`. A plain running sum down a tall column would lose
// digits, so blocks of 8 terms are added with compensation.
#define ADD_ROWS(sum, row, first, stride, end, term)                       \
  do {                                                                     \
    T excess = 0;                                                          \
    int row = (first);                                                     \
    while (row + 7 * (stride) < (end)) {                                   \
      T block = 0;                                                         \
      UNROLL for (int k = 0; k < 8; ++k, row += (stride)) block += (term); \
      ADD_COMPENSATED(T, sum, excess, block);                              \
    }                                                                      \
    T rest = -excess;                                                      \
    for (; row < (end); row += (stride)) rest += (term);                   \
    sum += rest;                                                           \
  } while (0)
#define ADD_LANE(sum, row, first, end, term) ADD_ROWS(sum, row, first, LANES, end, term)

// Leaves the sum of each dot product's lanes in its first lane.
INLINE void sum_lanes(local T* sums) {
  barrier(ALL_MEMORY);
  UNROLL for (int count = LANES; count > 1; count /= RADIX) {
    const int fewer = max(1, count / RADIX);
    FOR_EACH(i, 0, STRIP * fewer) {
      local T* own = sums + i / fewer * LANES + i % fewer;
      T sum = 0;
      UNROLL for (int part = 0; part < count / fewer; ++part) sum += own[part * fewer];
      *own = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
