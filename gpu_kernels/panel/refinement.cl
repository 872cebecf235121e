// What iterative refinement needs beside solves and products. T is in double precision.

#if COMPLEX
typedef float2 Single;
#define TO_SINGLE convert_float2
#define TO_DOUBLE convert_double2
#else
typedef float Single;
#define TO_SINGLE convert_float
#define TO_DOUBLE convert_double
#endif

// In these two, each work-group takes a column of a gapless matrix.
KERNEL narrow(global const T* from, int rows, global Single* to) {
  const long first = get_group_id(0) * (long)rows;
  FOR_EACH(row, 0, rows) to[first + row] = TO_SINGLE(from[first + row]);
}

KERNEL add_widened(global const Single* from, int rows, global T* to) {
  const long first = get_group_id(0) * (long)rows;
  FOR_EACH(row, 0, rows) to[first + row] += TO_DOUBLE(from[first + row]);
}

// Each work-group finds two sizes of a column of any view: the sum of its moduli, and its largest |re| + |im|. NaN
// counts as infinite.
KERNEL measure_columns(global const T* a, Strides in_a, int rows, global Pair* sizes) {
  local Pair all[THREADS];
  const int id = get_local_id(0);
  a += in_a.offset + get_group_id(0) * in_a.col_stride;
  Pair own = 0;
  FOR_EACH(row, 0, rows) {
    const T x = a[row * in_a.row_stride];
    own = (Pair)(own.x + (COMPLEX ? sqrt(dot(to_pair(x), to_pair(x))) : size_of(x)), fmax(own.y, pivot_size(x)));
  }
  all[id] = own;
  UNROLL for (int count = THREADS / 2; count > 0; count /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < count) all[id] = (Pair)(all[id].x + all[id + count].x, fmax(all[id].y, all[id + count].y));
  }
  if (id == 0) sizes[get_group_id(0)] = all[0];
}
