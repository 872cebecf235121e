// QR with column pivoting, in one launch for each column.
//
// A work-group takes whole columns. It applies a reflector to each, and so sees the column's new norm exactly, where
// LAPACK estimates it. It then offers its longest column as the next pivot, with that column's reflector. In the next
// launch every group finds the best offer for itself, so none waits for another.
//
// A is gapless, and its columns never move: `order` gives the column in each place. A pivot's column is left as it
// was when it was chosen.

typedef struct {
  Reflector reflector;
  REAL size;
  int place;
  int column;
} Offer;

// Among equals LAPACK takes the first.
INLINE bool beats(REAL size, int place, REAL other_size, int other_place) {
  return size > other_size || (size == other_size && place < other_place);
}

// The offers are those for `first` and later places, which the groups took in turn.
INLINE Offer best_offer(local uint* contest, global const Offer* offers, int count, int first) {
  FOR_EACH(i, 0, 3) contest[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  REAL size = -1;
  int place = 0;
  FOR_EACH(i, 0, count) {
    if (!beats(offers[i].size, offers[i].place, size, place)) continue;
    size = offers[i].size;
    place = offers[i].place;
  }
  const uint best_place = row_of(best_bid(contest, size >= 0, bid_for(size, place)));
  return offers[(best_place - first) % max(count, 1)];
}

// A failed command may have left anything in an index.
INLINE global T* column_of(global T* a, int rows, int cols, int column) {
  return a + (long)clamp(column, 0, cols - 1) * rows;
}

// Pass j takes the pivot for place j - 1, reflects the later columns, and offers one for place j. A place before
// `fixed_count` keeps its column.
KERNEL pivot_and_reflect(global T* a, int rows, int cols, int j, int fixed_count, global int* order,
                         global const Offer* offers, int offer_count, global Offer* next_offers,
                         global Reflector* reflectors) {
  local uint contest[3];
  local Squares dots[THREADS];
  local Squares squares[THREADS];
  const bool is_first = get_local_id(0) == 0;
  const int top = j - 1;
  const Offer pivot = best_offer(contest, offers, offer_count, top);
  global const T* x = column_of(a, rows, cols, pivot.column);
  if (j > 0 && get_global_id(0) == 0) reflectors[top] = pivot.reflector;

  const int groups = get_num_groups(0);
  const int first_place = j + get_group_id(0);
  const int turns = (cols - first_place + groups - 1) / groups;
  Offer offer = {.size = -1};
  for (int turn = 0; turn < turns; ++turn) {
    // Going back over the columns, a pass starts on those that the previous pass left in the cache.
    const int place = first_place + (j % 2 ? turns - 1 - turn : turn) * groups;
    const bool is_swapped = j > 0 && place == pivot.place;
    const int column = j == 0 ? place : order[is_swapped ? top : place];
    global T* c = column_of(a, rows, cols, column);

    // c -= v * w, with w = conj(tau) * v^H c
    T dot = is_first && j > 0 ? c[top] : (T)0;
    ADD_ROWS(dot, row, j + get_local_id(0), THREADS, j > 0 ? rows : 0,
             times(conjugated(element_of_v(pivot.reflector, x[row])), c[row]));
    const T product = from_pair(sum_squares(dots, (Squares)(to_pair(dot), 0, 0)).xy);
    const T w = j > 0 ? weighted(conjugated(pivot.reflector.tau), product) : (T)0;
    Squares own_squares = 0;
    Squares excess = 0;
    FOR_EACH_BATCH(batch, j, rows) {
      T reflected[BATCH];
      UNROLL for (int i = 0; i < BATCH; ++i) {
        const int row = batch + i * THREADS;
        const T v = row < rows && j > 0 ? element_of_v(pivot.reflector, x[row]) : (T)0;
        reflected[i] = row < rows ? c[row] - times(v, w) : (T)0;
      }
      Squares of_batch = 0;
      UNROLL for (int i = 0; i < BATCH; ++i) {
        const int row = batch + i * THREADS;
        if (row < rows) c[row] = reflected[i];
        of_batch += squares_of(row > j ? reflected[i] : (T)0);
      }
      ADD_COMPENSATED(Squares, own_squares, excess, of_batch);
    }
    const Squares below = sum_squares(squares, own_squares);

    if (is_first) {
      if (j > 0) c[top] -= w;
      if (j == 0 || is_swapped) order[place] = column;
      if (is_swapped) order[top] = pivot.column;
      const Reflector reflector = reflector_for(j < rows ? c[j] : (T)0, below);
      const REAL size = j < fixed_count ? 0 : pivot_size(reflector.beta);
      const Offer own = {reflector, size, place, column};
      if (beats(size, place, offer.size, offer.place)) offer = own;
    }
  }
  if (is_first) next_offers[get_group_id(0)] = offer;
}

// Each work-group writes one column of the factors, in LAPACK's layout.
KERNEL gather_factors(global T* a, int rows, int cols, global const int* order, global const Reflector* reflectors,
                      global T* factors, global T* tau) {
  const int place = get_group_id(0);
  const Reflector reflector = reflectors[min(place, rows - 1)];
  global const T* x = column_of(a, rows, cols, order[place]);
  FOR_EACH(row, 0, rows) {
    factors[row + (long)place * rows] = row < place    ? x[row]
                                        : row == place ? reflector.beta
                                                       : element_of_v(reflector, x[row]);
  }
  if (place < rows && get_local_id(0) == 0) tau[place] = reflector.tau;
}
