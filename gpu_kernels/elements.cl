// Arithmetic on the user's elements, for every kernel but GEMM's. The host defines COMPLEX as 0 or 1.

#define PASTE(a, b) a##b
#define VECTOR_OF(type, width) PASTE(type, width)
typedef VECTOR_OF(REAL, 2) Pair;  // A scalar argument, whatever the precision.

#if COMPLEX
typedef Pair T;

INLINE T from_pair(Pair x) { return x; }
INLINE Pair to_pair(T x) { return x; }
INLINE T times(T x, T y) { return (T)(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x); }
// Four fused operations, where `sum + times(x, y)` takes six.
INLINE T plus_times(T sum, T x, T y) { return sum + x.xx * y + (T)(-x.y, x.y) * y.yx; }

// Smith's method, as in Fortran: nothing is squared, so the divisor may be anywhere in the exponent range.
INLINE T divided(T x, T y) {
  if (fabs(y.x) < fabs(y.y)) {
    x = (T)(x.y, -x.x);
    y = (T)(y.y, -y.x);
  }
  const REAL ratio = y.y / y.x;
  return (T)(x.x + x.y * ratio, x.y - x.x * ratio) / (y.x + y.y * ratio);
}
#else
typedef REAL T;

INLINE T from_pair(Pair x) { return x.x; }
INLINE Pair to_pair(T x) { return (Pair)(x, 0); }
INLINE T times(T x, T y) { return x * y; }
INLINE T plus_times(T sum, T x, T y) { return sum + x * y; }
INLINE T divided(T x, T y) { return x / y; }
#endif

INLINE T conjugated_if(bool condition, T x) { return condition ? from_pair((Pair)(to_pair(x).x, -to_pair(x).y)) : x; }
INLINE T conjugated(T x) { return conjugated_if(true, x); }
INLINE T from_real(REAL x) { return from_pair((Pair)(x, 0)); }
INLINE T real_only(T x) { return from_real(to_pair(x).x); }

// factor * x. A real factor keeps NaN in one part of x out of the other, and a factor of 1 keeps the bits of x.
INLINE T scaled(Pair factor, T x) {
  if (factor.y != 0) return times(from_pair(factor), x);
  return factor.x == 1 ? x : factor.x * x;
}
