// The eigenvectors of a Schur form. T is always complex here, and IS_REAL says whether the matrices are real. A real
// form has a block of order 2 for each conjugate pair. The vector for the first of the pair then has its real part in
// the first column, and its imaginary part in the second.

#if IS_REAL
typedef REAL Stored;
#define AS_COMPLEX from_real
#else
typedef T Stored;
#define AS_COMPLEX
#endif

typedef struct {
  global const Stored* origin;
  long ld;
  int order;
} Form;

INLINE T at(Form form, int row, int col) { return AS_COMPLEX(form.origin[row + col * form.ld]); }
INLINE bool starts_pair(Form form, int i) {
  return IS_REAL && i >= 0 && i + 1 < form.order && !is_zero(at(form, i + 1, i));
}

// A vector in a gapless square.
typedef struct {
  global Stored* first;
  int order;
  bool is_pair;
} Vector;

INLINE T element(Vector x, int row) {
#if IS_REAL
  return (T)(x.first[row], x.is_pair ? x.first[row + x.order] : 0);
#else
  return x.first[row];
#endif
}

INLINE void set_element(Vector x, int row, T value) {
#if IS_REAL
  x.first[row] = value.x;
  if (x.is_pair) x.first[row + x.order] = value.y;
#else
  x.first[row] = value;
#endif
}

// No element of a vector grows beyond this, so its products with the form cannot overflow.
#define MOST_GROWTH 0x1p20f

// scale * x / divisor. The scale is 1 unless the quotient would be too large.
INLINE T scaled_quotient(T x, T divisor, REAL* scale) {
  const bool is_too_large = size_of(x) > MOST_GROWTH * size_of(divisor);
  *scale = is_too_large ? size_of(divisor) / size_of(x) : 1;
  return is_too_large ? divided(x / size_of(x), divisor / size_of(divisor)) : divided(x, divisor);
}

// A pivot that is too small is raised, which moves the eigenvalue by no more than its rounding error.
INLINE T at_least(T pivot, REAL least) { return size_of(pivot) < least ? from_real(least) : pivot; }

// x = scale * inverse(C) x, for a column-major C of order 2, with complete pivoting. Returns the scale.
INLINE REAL solve_two(const T* c, T* x, REAL least) {
  int largest = 0;
  for (int i = 1; i < 4; ++i) largest = size_of(c[i]) > size_of(c[largest]) ? i : largest;
  const T pivot = at_least(c[largest], least);
  const T multiplier = divided(c[largest ^ 1], pivot);
  const T beside = c[largest ^ 2];
  const T own_side = x[largest & 1];
  const T other_side = x[(largest & 1) ^ 1] - times(multiplier, own_side);
  REAL first_scale;
  REAL second_scale;
  const T other =
      scaled_quotient(other_side, at_least(c[largest ^ 3] - times(multiplier, beside), least), &first_scale);
  x[largest / 2] = scaled_quotient(first_scale * own_side - times(beside, other), pivot, &second_scale);
  x[1 - largest / 2] = second_scale * other;
  return first_scale * second_scale;
}

// Back-substitution in the rows from `top` to `end`, which cut no block of order 2. Each work-item takes one vector,
// from column `top` on. X starts as zeros, and has had the products of its later rows subtracted.
KERNEL solve_rows(global const Stored* matrix, long offset, long ld, int n, int top, int end, global Stored* all_x) {
  const Form form = {matrix + offset, ld, n};
  const int col = top + get_global_id(0);
  if (col >= n || starts_pair(form, col - 1)) return;
  const Vector vector = {all_x + (long)col * n, n, starts_pair(form, col)};
  const int length = col + (vector.is_pair ? 2 : 1);
  const REAL above = vector.is_pair ? at(form, col, col + 1).x : 0;
  const REAL below = vector.is_pair ? at(form, col + 1, col).x : 0;
  const REAL imaginary = sqrt(fabs(above)) * sqrt(fabs(below));
  const T value = at(form, col, col) + (T)(0, imaginary);
  const bool is_double = sizeof(REAL) == 8;
  const REAL least = fmax(ldexp(size_of(value), is_double ? -52 : -23), ldexp((REAL)1, is_double ? -970 : -103));

  T x[ROWS + 1];
  const int count = min(length, end) - top;
  for (int i = 0; i < count; ++i) x[i] = element(vector, top + i);
  REAL all_scales = 1;
  for (int last = count - 1; last >= 0;) {
    const int first = last > 0 && starts_pair(form, top + last - 1) ? last - 1 : last;
    const int row = top + first;
    REAL scale = 1;
    if (row >= col) {
      x[first] = x[last] = ONE;
      if (vector.is_pair && fabs(above) >= fabs(below)) x[last] = (T)(0, imaginary / above);
      if (vector.is_pair && fabs(above) < fabs(below)) x[first] = (T)(0, imaginary / below);
    } else if (first == last) {
      x[last] = scaled_quotient(x[last], at_least(at(form, row, row) - value, least), &scale);
    } else {
      const T c[4] = {at(form, row, row) - value, at(form, row + 1, row), at(form, row, row + 1),
                      at(form, row + 1, row + 1) - value};
      scale = solve_two(c, x + first, least);
    }
    for (int i = 0; i < (scale < 1 ? count : 0); ++i) x[i] *= i < first || i > last ? scale : 1;
    all_scales *= scale;
    for (; last >= first; --last) {
      for (int i = 0; i < first; ++i) x[i] -= times(at(form, top + i, top + last), x[last]);
    }
  }
  for (int row = 0; row < (all_scales < 1 ? length : 0); ++row)
    set_element(vector, row, all_scales * element(vector, row));
  for (int i = 0; i < count; ++i) set_element(vector, top + i, x[i]);
}

// Each work-group multiplies a vector's rows by 2^(sign * exponents), and gives it a norm of 1. A complex vector's
// largest element becomes real. `norms` gets what each was divided by, which must be positive and finite.
KERNEL normalize_vectors(global const Stored* matrix, long offset, long ld, int n, global const int* exponents,
                         int sign, global Stored* vectors, global REAL* norms) {
  local uint contest[3];
  local Squares sums[THREADS];
  const Form form = {matrix + offset, ld, n};
  const int col = get_group_id(0);
  const Vector vector = {vectors + (long)col * n, n, starts_pair(form, col)};
  const int rows = starts_pair(form, col - 1) ? 0 : n;
  FOR_EACH(i, 0, 3) contest[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  REAL size = -1;
  int place = 0;
  FOR_EACH(row, 0, rows) {
    const T x = ldexp(element(vector, row), (int2)(sign * exponents[row]));
    set_element(vector, row, x);
    const REAL modulus = isnan(size_of(x)) ? INFINITY : hypot(x.x, x.y);
    place = modulus > size ? row : place;
    size = fmax(size, modulus);
  }
  place = clamp(row_of(best_bid(contest, size >= 0, bid_for(size, place))), 0, n - 1);
  const T largest = rows > 0 ? element(vector, place) : ONE;
  const REAL modulus = hypot(largest.x, largest.y);

  Squares own = 0;
  Squares excess = 0;
  FOR_EACH(row, 0, rows) ADD_COMPENSATED(Squares, own, excess, squares_of(element(vector, row) / modulus));
  const REAL norm = sqrt(sum_squares(sums, own).x);
  const bool turns = !IS_REAL || vector.is_pair;
  const T factor = (turns ? conjugated(largest) / modulus : ONE) / norm;
  FOR_EACH(row, 0, rows) {
    set_element(vector, row,
                turns && row == place ? from_real(1 / norm) : times(element(vector, row) / modulus, factor));
  }
  if (get_local_id(0) == 0) norms[col] = rows > 0 ? norm * modulus : 1;
}
