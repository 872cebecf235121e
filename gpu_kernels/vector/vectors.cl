// Everything below level 3 that is not thin. These kernels read each element about once, after a copy that is far
// slower than they are, so they are written for generality. All take the same arguments; see
// core/vector_arguments.h.
//
// The host defines SUM, the type of reductions: double wherever the device has it.

#define VECTOR_KERNEL(name)                                                                                       \
  KERNEL name(global T* a, global T* x, global T* y, struct VectorArguments p, Pair alpha, Pair beta, Pair gamma, \
              Pair delta, global ulong4* partials)

#define X(i) x[p.x.first + (i)*p.x.step]
#define Y(i) y[p.y.first + (i)*p.y.step]
#define FOR_EACH(i, count) for (long i = get_global_id(0); i < (count); i += get_global_size(0))

// Where element (row, col) of the storage is, or -1 if it is outside the band or triangle.
INLINE long offset_of(struct MatrixLayout m, long order, long row, long col) {
  if (row - col > m.below || col - row > m.above) return -1;
  if (m.storage == kFullStorage) return row + col * m.ld;
  if (m.storage == kBandStorage) return m.above + row - col + col * m.ld;
  return row + (m.below == 0 ? col * (col + 1) : col * (2 * order - col - 1)) / 2;
}

INLINE long offset_in_view(struct MatrixLayout m, long order, long row, long col) {
  return m.transposed ? offset_of(m, order, col, row) : offset_of(m, order, row, col);
}

// An element of op(A) within its band, other than a unit diagonal.
INLINE T element(global const T* a, struct MatrixLayout m, long order, long row, long col) {
  const long offset = offset_in_view(m, order, row, col);
  if (offset < 0) return conjugated(a[offset_in_view(m, order, col, row)]);
  return m.hermitian && row == col ? real_only(a[offset]) : conjugated_if(m.conjugated, a[offset]);
}

// How far op(A) reaches to the left and the right of its diagonal.
INLINE long2 reach(struct MatrixLayout m) {
  if (m.hermitian) return (long2)(m.below + m.above);
  return m.transposed ? (long2)(m.above, m.below) : (long2)(m.below, m.above);
}

// of_x * x + of_y * y. Bit 0 of `terms` keeps the first term, and bit 1 the second.
INLINE T combination(long terms, Pair of_x, T x, Pair of_y, T y) {
  if (terms == 3) return scaled(of_x, x) + scaled(of_y, y);
  return terms == 1 ? scaled(of_x, x) : scaled(of_y, y);
}

// x = alpha * x + beta * y and y = gamma * x + delta * y, with only the terms that p.terms names.
VECTOR_KERNEL(map) {
  FOR_EACH(i, p.rows) {
    const T old_x = X(i);
    const T old_y = (p.terms & 10) != 0 ? Y(i) : (T)0;
    if ((p.terms & 3) != 0) X(i) = combination(p.terms & 3, alpha, old_x, beta, old_y);
    if ((p.terms >> 2) != 0) Y(i) = combination(p.terms >> 2, gamma, old_x, delta, old_y);
  }
}

typedef VECTOR_OF(SUM, 2) Sum2;
typedef VECTOR_OF(SUM, 3) Sum3;

// Squares are summed in three ranges, split at bounds.x and bounds.y, the outer two rescaled (Blue's method).
INLINE Sum3 square_by_range(SUM value, Pair bounds, Pair factors) {
  const SUM small = value * factors.x;
  const SUM large = value * factors.y;
  if (fabs(value) < bounds.x) return (Sum3)(small * small, 0, 0);
  return fabs(value) > bounds.y ? (Sum3)(0, 0, large * large) : (Sum3)(0, value * value, 0);
}

INLINE ulong bits_of(SUM value) {
  union {
    SUM value;
    ulong bits;
  } both = {.bits = 0};
  both.value = value;
  return both.bits;
}

// Each work-item leaves three sums, or its extreme value and that value's index, for the host to combine.
VECTOR_KERNEL(reduce) {
  Sum3 sums = p.extreme != 0 ? (Sum3)(-INFINITY, 0, 0) : (Sum3)(0);
  long best = get_global_id(0);
  FOR_EACH(i, p.rows) {
    Pair pair = to_pair(conjugated_if(p.conjugate, X(i)));
    if (p.absolute) pair = fabs(pair);
    const Sum2 u = (Sum2)(pair.x, pair.y);
    if (p.with_y) {
      const Sum2 v = (Sum2)(to_pair(Y(i)).x, to_pair(Y(i)).y);
      sums.xy += COMPLEX ? (Sum2)(u.x * v.x - u.y * v.y, u.x * v.y + u.y * v.x) : (Sum2)(u.x * v.x, 0);
    } else if (p.squares) {
      const Pair bounds = (Pair)(alpha.x, beta.x);
      const Pair factors = (Pair)(gamma.x, delta.x);
      sums += square_by_range(u.x, bounds, factors) + square_by_range(u.y, bounds, factors);
    } else if (p.extreme == 0) {
      sums.x += u.x + u.y;
    } else {
      // In reference BLAS nothing beats a NaN that comes first, and any other NaN is passed over.
      const REAL key = (pair.x + pair.y) * p.extreme;
      if (key > sums.x || (i == 0 && isnan(key))) {
        sums.x = isnan(key) ? INFINITY : key;
        best = i;
      }
    }
  }
  partials[get_global_id(0)] = (ulong4)(bits_of(sums.x), bits_of(sums.y), bits_of(sums.z), best);
}

// y = alpha * op(A) * x + beta * y
VECTOR_KERNEL(multiply_vector) {
  FOR_EACH(row, p.rows) {
    T sum = 0;
    T excess = 0;
    for (long col = max(0L, row - reach(p.a).x); col < min(p.cols, row + reach(p.a).y + 1); ++col) {
      const T term = p.a.unit_diagonal && row == col ? X(col) : times(element(a, p.a, p.rows, row, col), X(col));
      ADD_COMPENSATED(T, sum, excess, term);
    }
    sum = scaled(alpha, sum);
    Y(row) = beta.x == 0 && beta.y == 0 ? sum : sum + scaled(beta, Y(row));
  }
}

// x = inverse(op(A)) * x by substitution, in one work-group.
VECTOR_KERNEL(solve_vector) {
  const long direction = reach(p.a).y == 0 ? 1 : -1;
  const long width = reach(p.a).x + reach(p.a).y;
  for (long step = 0; step < p.rows; ++step) {
    const long col = direction > 0 ? step : p.rows - 1 - step;
    if (get_local_id(0) == 0 && !p.a.unit_diagonal) X(col) = divided(X(col), element(a, p.a, p.rows, col, col));
    barrier(CLK_GLOBAL_MEM_FENCE);
    FOR_EACH(distance, min(width, p.rows - 1 - step)) {
      const long row = col + direction * (distance + 1);
      X(row) -= times(element(a, p.a, p.rows, row, col), X(col));
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

// A += alpha * x * y', where y may be x. If A is Hermitian and y is not x, also A += conj(alpha) * y * x^H.
VECTOR_KERNEL(update_rank) {
  FOR_EACH(i, p.rows * p.cols) {
    const long row = p.a.transposed ? i / p.cols : i % p.rows;
    const long col = p.a.transposed ? i % p.cols : i / p.rows;
    const long offset = offset_in_view(p.a, p.rows, row, col);
    if (offset < 0) continue;
    T sum = a[offset] + times(X(row), scaled(alpha, conjugated_if(p.conjugate, p.with_y ? Y(col) : X(col))));
    if (p.a.hermitian && p.with_y) sum += times(Y(row), conjugated(scaled(alpha, X(col))));
    a[offset] = p.a.hermitian && row == col ? real_only(sum) : sum;
  }
}

// y = alpha * op(A), column-major
VECTOR_KERNEL(copy_matrix) {
  FOR_EACH(i, p.rows * p.cols) y[i] = scaled(alpha, element(a, p.a, p.rows, i % p.rows, i / p.rows));
}

// The pixel that a tap reads for an output, or -1 in the padding.
INLINE long pixel_of(struct ImageAxis axis, long tap, long output) {
  const long pixel = output * axis.stride + tap * axis.dilation - axis.pad;
  return pixel >= 0 && pixel < axis.size ? pixel : -1;
}

// y[channel][tap down][tap across][output down][output across] from a[channel][row][column]
VECTOR_KERNEL(image_to_columns) {
  const long outputs = p.down.outputs * p.across.outputs;
  const long taps = p.down.taps * p.across.taps;
  FOR_EACH(i, p.rows) {
    const long output = i % outputs;
    const long tap = i / outputs % taps;
    const long row = pixel_of(p.down, tap / p.across.taps, output / p.across.outputs);
    const long col = pixel_of(p.across, tap % p.across.taps, output % p.across.outputs);
    y[i] = row < 0 || col < 0 ? (T)0 : a[(i / outputs / taps * p.down.size + row) * p.across.size + col];
  }
}
