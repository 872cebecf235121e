// The reduction of a square matrix to Hessenberg form, a panel at a time, with two launches for each column.
//
// The panel's reflectors so far are Q = I - V T V^H, and A Q = A - Y V^H. A column of A is brought up to date only
// when its turn comes. Reflectors reach the rows and columns before `end`. A, V and Y have `n` rows and no gaps.

// A(i, j) *= 2^(exponents[j] - exponents[i]), with a work-group for each column.
KERNEL balance(global T* a, int n, global const int* exponents) {
  const int col = get_group_id(0);
  a += (long)col * n;
  FOR_EACH(row, 0, n) a[row] = from_pair(ldexp(to_pair(a[row]), (int2)(exponents[col] - exponents[row])));
}

// dots = V^H x, for the first `count` columns of V and the rows from `top`.
INLINE void project(local T* products, local T* dots, global const T* v, int n, int count, global const T* x, int top,
                    int end) {
  for (int first = 0; first < count; first += STRIP) {
    FOR_EACH(i, 0, STRIP * LANES) {
      const long col = first + i / LANES;
      T sum = 0;
      ADD_LANE(sum, row, top + i % LANES, col < count ? end : 0, times(conjugated(v[row + col * n]), x[row]));
      products[i] = sum;
    }
    sum_lanes(products);
    FOR_EACH(l, 0, STRIP) dots[first + l] = products[l * LANES];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// One work-group makes the reflector for the panel's column `count`. After the last column, it only completes Y.
// `t` has PANEL rows, and one more column for V^H v.
KERNEL reduce_column(global T* a, int n, int end, int first, int count, int width, global T* v, global T* y,
                     global T* t, global T* tau) {
  local Squares squares[THREADS];
  local T products[STRIP * LANES];
  local T dots[PANEL];
  local T w[PANEL];
  const int j = first + count;
  const int top = first + 1;
  const bool has_column = count < width;
  const int earlier = has_column ? count : 0;
  const int reached = has_column ? end : 0;
  global T* x = a + (long)j * n;
  global T* own_v = v + (long)count * n;
  global T* overlaps = t + PANEL * PANEL;

  // 1. The last column of Y, which has A v so far, becomes tau (A v - Y V^H v). Then x -= Y V(j, :)^H.
  FOR_EACH(row, 0, count > 0 ? end : 0) {
    global T* last = y + row + (long)(count - 1) * n;
    T own_y = *last;
    T own_x = x[row];
#pragma unroll 4
    for (long l = 0; l < count - 1; ++l) {
      own_y -= times(y[row + l * n], overlaps[l]);
      own_x -= times(y[row + l * n], conjugated(v[j + l * n]));
    }
    *last = own_y = weighted(tau[j - 1], own_y);
    if (has_column) x[row] = own_x - own_y;
  }
  barrier(ALL_MEMORY);

  // 2. x -= V T^H V^H x
  project(products, dots, v, n, earlier, x, top, end);
  FOR_EACH(l, 0, earlier) {
    T sum = 0;
    for (int i = 0; i <= l; ++i) sum += times(conjugated(t[i + l * PANEL]), dots[i]);
    w[l] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  Squares own_squares = 0;
  Squares excess = 0;
  FOR_EACH(row, top, reached) {
    T own_x = x[row];
#pragma unroll 4
    for (long l = 0; l < count; ++l) own_x -= times(v[row + l * n], w[l]);
    x[row] = own_x;
    ADD_COMPENSATED(Squares, own_squares, excess, squares_of(row > j + 1 ? own_x : (T)0));
  }

  // 3. The reflector of x below the diagonal
  const Squares below = sum_squares(squares, own_squares);
  const Reflector reflector = reflector_for(has_column ? x[j + 1] : (T)0, below);
  barrier(ALL_MEMORY);
  FOR_EACH(row, top, reached) {
    own_v[row] = row <= j ? (T)0 : row == j + 1 ? ONE : element_of_v(reflector, x[row]);
    if (row > j) x[row] = row == j + 1 ? reflector.beta : own_v[row];
  }
  barrier(ALL_MEMORY);

  // 4. T's new column is -tau T V^H v, and then tau.
  project(products, dots, v, n, earlier, own_v, j + 1, end);
  FOR_EACH(i, 0, has_column ? count + 1 : 0) {
    T sum = 0;
    for (int l = i; l < count; ++l) sum -= times(t[i + l * PANEL], dots[l]);
    t[i + count * PANEL] = i < count ? weighted(reflector.tau, sum) : reflector.tau;
    if (i < count) overlaps[i] = dots[i];
    if (i == count) tau[j] = reflector.tau;
  }
}

// Column `count` of Y = A v. The rows of A are the columns of `adjoint`, and each work-group takes STRIP of them.
KERNEL multiply_by_reflector(global const T* adjoint, int n, int end, int top, int count, global const T* v,
                             global T* y) {
  local T products[STRIP * LANES];
  local T dots[STRIP];
  const int first = get_group_id(0) * STRIP;
  const int rows = min(STRIP, end - first);
  project(products, dots, adjoint + (long)first * n, n, rows, v + (long)count * n, top, end);
  FOR_EACH(i, 0, rows) y[first + i + (long)count * n] = dots[i];
}
