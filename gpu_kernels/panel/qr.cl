// QR of a panel, strip by strip as in lu.cl, and what turns blocks of reflectors into matrix products. Rows and
// columns count from 0 in the whole matrix.

// Pass j stores reflector j - 1, applies it to the later columns as a -= v * w with w = conj(tau) * v^H a, and
// makes reflector j. `overlaps` gets v_j^H v_l, at j * STRIP + l, for l < j.
KERNEL factor_strip(global T* a, long ld, int all_rows, int first, int width, global T* tau, global T* overlaps) {
  local Squares squares[THREADS];
  local T products[STRIP * LANES];
  const int rows = all_rows - first;
  a += first * (ld + 1);

  Reflector reflector = {(T)0, (T)0, (T)0, 1};
  for (int j = 0; j <= width; ++j) {
    const int applied = j > 0 ? width - j : 0;
    T w[STRIP - 1];
    UNROLL for (int l = 0; l < STRIP - 1; ++l) {
      w[l] = l < applied ? weighted(conjugated(reflector.tau), products[(j + l) * LANES]) : (T)0;
    }

    Squares own_squares = 0;
    Squares excess = 0;
    FOR_EACH_BATCH(batch, max(0, j - 1), rows) {
      T v[BATCH];
      T x[BATCH][STRIP - 1];
      UNROLL for (int i = 0; i < BATCH; ++i) {
        const int row = batch + i * THREADS;
        v[i] = row < rows && j > 0 ? a[row + (j - 1) * ld] : (T)0;
        UNROLL for (int l = 0; l < STRIP - 1; ++l) {
          x[i][l] = row < rows && l < (j > 0 ? applied : 1) ? a[row + (j + l) * ld] : (T)0;
        }
      }
      Squares of_batch = 0;
      UNROLL for (int i = 0; i < BATCH; ++i) {
        const int row = batch + i * THREADS;
        v[i] = row == j - 1 ? ONE : element_of_v(reflector, v[i]);
        if (row < rows && j > 0) a[row + (j - 1) * ld] = row == j - 1 ? reflector.beta : v[i];
        UNROLL for (int l = 0; l < STRIP - 1; ++l) {
          x[i][l] -= times(v[i], w[l]);
          if (row < rows && l < applied) a[row + (j + l) * ld] = x[i][l];
        }
        if (row < rows && row > j) of_batch += squares_of(x[i][0]);
      }
      ADD_COMPENSATED(Squares, own_squares, excess, of_batch);
    }

    const Squares below = sum_squares(squares, own_squares);
    reflector = reflector_for(j < width ? a[j + j * ld] : (T)0, below);
    FOR_EACH(i, 0, STRIP * LANES) {
      const int col = i / LANES;
      const bool is_wanted = j < width && col < width && col != j;
      T sum = is_wanted && i % LANES == 0 ? a[j + col * ld] : (T)0;
      ADD_LANE(sum, row, j + 1 + i % LANES, is_wanted ? rows : 0,
               times(conjugated(element_of_v(reflector, a[row + j * ld])), a[row + col * ld]));
      products[i] = sum;
    }
    sum_lanes(products);
    FOR_EACH(l, 0, j < width ? j + 1 : 0) {
      if (l < j) overlaps[j * STRIP + l] = products[l * LANES];
      if (l == j) tau[first + j] = reflector.tau;
    }
  }
}

INLINE T in_reflector(global const T* column, int row, int diagonal_row) {
  return row > diagonal_row ? column[row] : row == diagonal_row ? ONE : (T)0;
}

// One work-group applies a whole strip to each later column a of the panel, as a -= V * w with
// w_j = conj(tau_j) * (v_j^H a - sum over l < j of v_j^H v_l * w_l).
KERNEL update_panel(global T* a, long ld, int all_rows, int first, global const T* tau, global const T* overlaps) {
  local T products[STRIP * LANES];
  const int rows = all_rows - first;
  global const T* strip = a + first * (ld + 1);
  global T* column = a + first * (ld + 1) + (STRIP + get_group_id(0)) * ld;

  FOR_EACH(i, 0, STRIP * LANES) {
    const int l = i / LANES;
    T sum = i % LANES == 0 ? column[l] : (T)0;
    ADD_LANE(sum, row, l + 1 + i % LANES, rows, times(conjugated(strip[row + l * ld]), column[row]));
    products[i] = sum;
  }
  sum_lanes(products);

  T w[STRIP];
  UNROLL for (int j = 0; j < STRIP; ++j) {
    w[j] = products[j * LANES];
    UNROLL for (int l = 0; l < STRIP; ++l) {
      if (l < j) w[j] -= times(overlaps[j * STRIP + l], w[l]);
    }
    w[j] = weighted(conjugated(tau[first + j]), w[j]);
  }
  FOR_EACH_BATCH(batch, 0, rows) {
    T x[BATCH];
    UNROLL for (int i = 0; i < BATCH; ++i) {
      const int row = batch + i * THREADS;
      x[i] = row < rows ? column[row] : (T)0;
      UNROLL for (int l = 0; l < STRIP; ++l) {
        x[i] -= times(row < rows ? in_reflector(strip + l * ld, row, l) : (T)0, w[l]);
      }
    }
    UNROLL for (int i = 0; i < BATCH; ++i) {
      if (batch + i * THREADS < rows) column[batch + i * THREADS] = x[i];
    }
  }
}

// Each work-group writes a reflector as a column of a gapless V. LAPACK ignores a reflector whose tau is zero.
KERNEL unpack_reflectors(global const T* a, long offset, long ld, int rows, global const T* tau, long tau_offset,
                         global T* v) {
  const int col = get_group_id(0);
  const bool is_ignored = is_zero(tau[tau_offset + col]);
  FOR_EACH(row, 0, rows) {
    v[row + (long)col * rows] = is_ignored ? (T)0 : in_reflector(a + offset + col * ld, row, col);
  }
}

// Makes the upper triangle of V^H V into the inverse of LAPACK's T (the UT transform of Joffrain and others).
KERNEL set_diagonal(global T* overlaps, int order, global const T* tau, long tau_offset) {
  FOR_EACH(i, 0, order) {
    overlaps[i * (order + 1)] = is_zero(tau[tau_offset + i]) ? ONE : divided(ONE, tau[tau_offset + i]);
  }
}
