// A large matrix with a few vectors. Follows strips.cl. The host defines TILE, a multiple of THREADS, and DEPTH,
// which divides it.
//
// A goes through local memory in tiles of TILE rows and DEPTH columns. Transposes, symmetry and ragged edges end as
// a tile is fetched, which is always along A's storage. So the order of the sums depends on the shape alone.

#define PITCH (TILE + 1)  // It keeps both a row and a column of a tile in different banks.
#define FOR_OWN_ROWS(r) UNROLL for (int n = 0, r = get_local_id(0); n < TILE / THREADS; ++n, r += THREADS)
#define STRIP (DEPTH < 8 ? DEPTH : 8)
#define FETCHES (TILE * DEPTH / THREADS)

typedef struct {
  long rows;
  long cols;
  long side;  // The sign of (column - row) in the stored triangle, or 0 for a general matrix.
  long mirrors;
  long hermitian;
  long unit;
  long conjugate;
} Shape;

typedef struct {
  T values[FETCHES];
  bool by_rows;  // Whether neighbouring work-items have neighbouring rows.
} Fetched;

// The row and column, within the tile, of a work-item's i-th element.
INLINE int2 fetched_position(int i, bool by_rows) {
#if THREADS == TILE
  const int id = get_local_id(0);
  return by_rows ? (int2)(id, i) : (int2)(id / DEPTH + i * (THREADS / DEPTH), id % DEPTH);
#else
  const int n = get_local_id(0) + i * THREADS;
  return by_rows ? (int2)(n % TILE, n / TILE) : (int2)(n / DEPTH, n % DEPTH);
#endif
}

INLINE bool meets_diagonal(Shape shape, long top, long left) {
  return shape.side != 0 && left < top + TILE && top < left + DEPTH;
}

// What lies outside the matrix is zero. A tile that meets the diagonal is taken as it lies in memory, so its part
// beyond the stored triangle is rubbish.
INLINE void fetch(Fetched* to, global const T* a, Strides in, Shape shape, long top, long left) {
  const bool is_mirrored = shape.mirrors && !meets_diagonal(shape, top, left) && (left - top) * shape.side < 0;
  const long row_stride = is_mirrored ? in.col_stride : in.row_stride;
  const long col_stride = is_mirrored ? in.row_stride : in.col_stride;
  const int2 size = (int2)(min(shape.rows - top, (long)TILE), min(shape.cols - left, (long)DEPTH));
  const bool conjugate = shape.conjugate != (shape.hermitian && is_mirrored);
  global const T* corner = a + in.offset + top * row_stride + left * col_stride;
  to->by_rows = row_stride == 1;
#if THREADS == TILE
  const int2 first = fetched_position(0, to->by_rows);
  const int row_step = THREADS / DEPTH;
  global const T* next = corner + first.x * row_stride + first.y * col_stride;
  const long stride = to->by_rows ? col_stride : row_step * row_stride;
  const int count = any(first >= size) ? 0 : to->by_rows ? size.y : (size.x - first.x + row_step - 1) / row_step;
  UNROLL for (int i = 0; i < FETCHES; ++i) {
    to->values[i] = conjugated_if(conjugate, i < count ? *next : (T)0);
    next += stride;
  }
#else
  UNROLL for (int i = 0; i < FETCHES; ++i) {
    const int2 at = fetched_position(i, to->by_rows);
    to->values[i] = conjugated_if(conjugate, all(at < size) ? corner[at.x * row_stride + at.y * col_stride] : (T)0);
  }
#endif
}

INLINE void store_tile(local T* tile, const Fetched* from) {
#if THREADS == TILE
  const int2 first = fetched_position(0, from->by_rows);
  const int stride = from->by_rows ? PITCH : THREADS / DEPTH;
  UNROLL for (int i = 0; i < FETCHES; ++i) tile[first.x + first.y * PITCH + i * stride] = from->values[i];
#else
  UNROLL for (int i = 0; i < FETCHES; ++i) {
    const int2 at = fetched_position(i, from->by_rows);
    tile[at.x + at.y * PITCH] = from->values[i];
  }
#endif
}

// Replaces the rubbish in a symmetric matrix's tile. Each work-item mends the elements that it has just stored.
INLINE void mirror_into(local T* tile, bool by_rows, global const T* a, Strides in, Shape shape, long top,
                        long left) {
  const int count = shape.mirrors && meets_diagonal(shape, top, left) ? FETCHES : 0;
  _Pragma("unroll 1") for (int i = 0; i < count; ++i) {
    const int2 at = fetched_position(i, by_rows);
    const long row = top + at.x;
    const long col = left + at.y;
    if ((col - row) * shape.side > 0 || max(row, col) >= shape.rows) continue;
    const T mirrored = a[in.offset + col * in.row_stride + row * in.col_stride];
    tile[at.x + at.y * PITCH] = shape.hermitian && row == col
                                    ? real_only(mirrored)
                                    : conjugated_if(shape.conjugate != shape.hermitian, mirrored);
  }
}

#define MOST_SUMS (TILE / THREADS * 32)

// One slice of the depth of Y = A * X, for one tile of rows and `width` columns. Dimension 1 of the launch is the
// slice, and the slices of Y follow one another. The work-items form `teams`, each with its own columns.
INLINE void multiply(const int width, const int teams, local T* tile, local T* x_tile, global const T* a,
                     Strides in_a, Shape shape, global const T* x, Strides in_x, int conjugate_x, global T* y,
                     Strides in_y, int cols, long slice_depth) {
  const int team_size = THREADS / teams;
  const int own_rows = TILE / team_size;
  const int own_cols = width / teams;
  // The groups that read the same tiles run together, so all but one of them find the tiles in the cache.
  const int passes = (cols + width - 1) / width;
  const long top = (long)(get_group_id(0) / passes) * TILE;
  const int first_col = get_group_id(0) % passes * width;
  const int row = get_local_id(0) % team_size;
  const int col = get_local_id(0) / team_size * own_cols;
  const bool is_triangular = shape.side != 0 && !shape.mirrors;
  const long begin = max((long)get_group_id(1) * slice_depth, is_triangular && shape.side > 0 ? top : 0);
  const long end = min(min((long)(get_group_id(1) + 1) * slice_depth, shape.cols),
                       is_triangular && shape.side < 0 ? top + TILE : LONG_MAX);

  T totals[MOST_SUMS];
  UNROLL for (int i = 0; i < own_rows * own_cols; ++i) totals[i] = 0;
  _Pragma("unroll 1") for (long left = begin; left < end; left += DEPTH) {
    Fetched fetched;
    fetch(&fetched, a, in_a, shape, top, left);
    _Pragma("unroll 2") FOR_EACH(i, 0, DEPTH * width) {
      const int2 at = in_x.row_stride == 1 ? (int2)(i % DEPTH, i / DEPTH) : (int2)(i / width, i % width);
      const bool is_read = left + at.x < shape.cols && first_col + at.y < cols;
      const long offset = (left + at.x) * in_x.row_stride + (first_col + at.y) * in_x.col_stride;
      x_tile[at.x * width + at.y] = conjugated_if(conjugate_x, is_read ? x[offset] : (T)0);
    }
    store_tile(tile, &fetched);
    mirror_into(tile, fetched.by_rows, a, in_a, shape, top, left);
    barrier(CLK_LOCAL_MEM_FENCE);

    // Each tile is summed apart, which keeps the error of a long sum small.
    T sums[MOST_SUMS];
    UNROLL for (int i = 0; i < own_rows * own_cols; ++i) sums[i] = 0;
    // What is beside a triangle is left out, and not taken as zeros, which would spread an infinity in X.
    const int masked_depth = is_triangular && meets_diagonal(shape, top, left) ? DEPTH : 0;
    _Pragma("unroll 1") for (int d = 0; d < masked_depth; ++d) {
      UNROLL for (int i = 0; i < own_rows * own_cols; ++i) {
        const int r = row + i / own_cols * team_size;
        const int from_diagonal = (int)(left - top) + d - r;
        const T factor = x_tile[d * width + col + i % own_cols];
        const T sum =
            shape.unit && from_diagonal == 0 ? sums[i] + factor : plus_times(sums[i], tile[r + d * PITCH], factor);
        sums[i] = from_diagonal * (int)shape.side >= 0 ? sum : sums[i];
      }
    }
    _Pragma("unroll 4") for (int d = masked_depth; d < DEPTH; ++d) {
      UNROLL for (int i = 0; i < own_rows * own_cols; ++i) sums[i] = plus_times(
          sums[i], tile[row + i / own_cols * team_size + d * PITCH], x_tile[d * width + col + i % own_cols]);
    }
    UNROLL for (int i = 0; i < own_rows * own_cols; ++i) totals[i] += sums[i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  y += get_group_id(1) * shape.rows * cols;
  UNROLL for (int i = 0; i < own_rows * own_cols; ++i) {
    const long r = top + row + i / own_cols * team_size;
    const int c = first_col + col + i % own_cols;
    if (r < shape.rows && c < cols) y[r * in_y.row_stride + c * in_y.col_stride] = totals[i];
  }
}

#define MULTIPLY_KERNEL(width, teams)                                                                         \
  KERNEL multiply_##width(global const T* a, Strides in_a, Shape shape, global const T* x, Strides in_x,      \
                          int conjugate_x, global T* y, Strides in_y, int cols, long slice_depth) {           \
    local T tile[DEPTH * PITCH];                                                                              \
    local T x_tile[DEPTH * width] __attribute__((aligned(16)));                                               \
    multiply(width, THREADS < teams ? 1 : teams, tile, x_tile, a, in_a, shape, x, in_x, conjugate_x, y, in_y, \
             cols, slice_depth);                                                                              \
  }

// The host defines WIDEST as 0 if it wants only the solve.
#if WIDEST > 0
MULTIPLY_KERNEL(1, 1)
MULTIPLY_KERNEL(4, 1)
MULTIPLY_KERNEL(16, 2)
#endif
#if WIDEST == 32
MULTIPLY_KERNEL(32, 4)
#endif

// The first slice becomes the sum of them all.
KERNEL add_slices(global T* y, long count, int slices) {
  const long i = get_global_id(0);
  if (i >= count) return;
  T sum = 0;
  T excess = 0;
  _Pragma("unroll 8") for (int slice = 0; slice < slices; ++slice)
      ADD_COMPENSATED(T, sum, excess, y[i + slice * count]);
  y[i] = sum;
}

// One step of X = inverse(A) * X, by substitution in blocks of TILE rows. The block before `block` has been solved.
// Each group takes that block's part out of its own, and the first group then solves its own. Dimension 1 of the
// launch is the column.
//
//   | \          |   solved
//   | -  \       |   group 0, which is `block`
//   | -  .  \    |   group 1
KERNEL solve_step(global const T* a, Strides in_a, Shape shape, global T* x, Strides in_x, long block,
                  int is_first) {
  local T tile[DEPTH * PITCH];
  local T solved[TILE];
  local T own[TILE];
  local T reciprocals[TILE];
  const int direction = -shape.side;
  const long top = (block + direction * (long)get_group_id(0)) * TILE;
  const long solved_top = (block - direction) * TILE;
  const int size = min(shape.rows - top, (long)TILE);
  x += get_group_id(1) * in_x.col_stride;

  // The tiles of the block that has been solved, and then those on the diagonal in the order of substitution.
  const int tiles = TILE / DEPTH;
#define OFFSET_OF(t) ((direction > 0 ? (t) % tiles : tiles - 1 - (t) % tiles) * DEPTH)
#define LEFT_OF(t) (((t) < tiles ? solved_top : top) + OFFSET_OF(t))
  const int first = is_first ? tiles : 0;
  const int end = get_group_id(0) == 0 ? 2 * tiles : tiles;
  Fetched fetched;
  fetch(&fetched, a, in_a, shape, top, LEFT_OF(first));
  FOR_OWN_ROWS(r) {
    own[r] = r < size ? x[(top + r) * in_x.row_stride] : (T)0;
    solved[r] = !is_first && solved_top + r < shape.rows ? x[(solved_top + r) * in_x.row_stride] : (T)0;
    const bool divides = r < size && !shape.unit && end > tiles;
    const T diagonal = divides ? a[in_a.offset + (top + r) * (in_a.row_stride + in_a.col_stride)] : ONE;
    reciprocals[r] = reciprocal_if_safe(conjugated_if(shape.conjugate, diagonal));
  }

  _Pragma("unroll 1") for (int t = first; t < end; ++t) {
    store_tile(tile, &fetched);
    // The next tile arrives while this one is used.
    fetch(&fetched, a, in_a, shape, top, LEFT_OF(min(t + 1, end - 1)));
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH(r, 0, t < tiles ? TILE : 0) {
      T sum = 0;
      _Pragma("unroll 8") for (int d = 0; d < DEPTH; ++d) sum =
          plus_times(sum, tile[r + d * PITCH], solved[OFFSET_OF(t) + d]);
      own[r] -= sum;
    }
    // Every work-item solves each strip's small triangle for itself, so a strip needs only one barrier. Rows past
    // the end are zeros, and come out as zeros.
    const int steps = t < tiles ? 0 : DEPTH;
    _Pragma("unroll 1") for (int step = 0; step < steps; step += STRIP) {
      const int d = direction > 0 ? step : DEPTH - 1 - step;
      const int pivot = OFFSET_OF(t) + d;
      local const T* columns = tile + d * PITCH;
      T unknowns[STRIP];
      UNROLL for (int i = 0; i < STRIP; ++i) {
        const int r = pivot + i * direction;
        T sum = own[r];
        UNROLL for (int l = 0; l < i; ++l) sum = plus_times(sum, -columns[r + l * direction * PITCH], unknowns[l]);
        unknowns[i] = shape.unit ? sum : quotient(sum, columns[r + i * direction * PITCH], reciprocals[r]);
      }
      FOR_OWN_ROWS(r) {
        const int distance = (r - pivot) * direction;
        T sum = own[r];
        UNROLL for (int l = 0; l < STRIP; ++l) {
          sum = plus_times(sum, -columns[r + l * direction * PITCH], unknowns[l]);
          if (distance == l) solved[r] = unknowns[l];
        }
        if (distance >= STRIP) own[r] = sum;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  FOR_EACH(r, 0, size) x[(top + r) * in_x.row_stride] = end > tiles ? solved[r] : own[r];
}
