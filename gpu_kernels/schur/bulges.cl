// A sweep of the multishift QR iteration over the rows and columns from `top` to `end` of a Hessenberg matrix.
//
// Each pair of shifts makes a bulge. The bulge in column k is moved down by a reflector of rows k + 1 to k + 3. Up to
// BULGES of them follow each other in a chain, three columns apart, and move together. In a round, each chain makes
// MOVES moves within a window on the diagonal, which one work-group holds. Two more launches then apply the same
// reflectors beside the windows and above them.

#define WINDOW (MOVES + 3 * BULGES + 1)

// A reflector with v = (1, second, third). Tau is zero if there is no move.
typedef struct {
  T tau;
  T second;
  T third;
} Move;

typedef struct {
  int begin;
  int size;
  int lead;  // The column of the chain's first bulge as the round starts, counted from `begin`.
} Window;

// Chains start two rounds apart, which keeps their windows from overlapping.
INLINE Window window_of(int chain, int round, int top, int end) {
  const int lead = top - 1 + (round - 2 * chain) * MOVES;
  const int begin = max(top, lead - 3 * (BULGES - 1));
  const Window window = {begin, round < 2 * chain ? 0 : max(0, min(end, lead + MOVES + 4) - begin), lead - begin};
  return window;
}

// x = H^H x for three elements of a column, or x = x H for those of a row. The last move has only two.
INLINE void reflect(local T* x, int stride, Move move, bool has_third, bool is_row) {
  const T second = conjugated_if(is_row, move.second);
  const T third = conjugated_if(is_row, move.third);
  const T last = has_third ? x[2 * stride] : (T)0;
  const T w = times(conjugated_if(!is_row, move.tau),
                    x[0] + times(conjugated(second), x[stride]) + times(conjugated(third), last));
  x[0] -= w;
  x[stride] -= times(second, w);
  if (has_third) x[2 * stride] = last - times(third, w);
}

#define LD (WINDOW + 1)

// A multiple of the first column of (H - one) (H - other). For a real H, the shifts are real or conjugate.
INLINE void start_bulge(T* x, local const T* h, Pair one, Pair other) {
  const Pair from_one = to_pair(h[0]) - one;
  const Pair from_other = to_pair(h[0]) - other;
  const REAL size = fabs(from_other.x) + fabs(from_other.y) + size_of(h[1]);
  const REAL divisor = size > 0 ? size : 1;
  const Pair ratio = from_other / divisor;
  const T below = h[1] / divisor;
  x[0] = from_pair(from_one.x * ratio + (Pair)(-from_one.y, from_one.y) * ratio.yx) + times(h[LD], below);
  x[1] = times(below, from_pair(from_one + (to_pair(h[1 + LD]) - other)));
  x[2] = times(below, h[2 + LD]);
}

// A work-group for each chain. `moves` gets MOVES reflectors for each bulge.
KERNEL chase_bulges(global T* matrix, long offset, long ld, int top, int end, int round, global const Pair* shifts,
                    int bulge_count, global Move* moves) {
  local T h[WINDOW * LD];
  local Move current[BULGES];
  const int chain = get_group_id(0);
  const Window window = window_of(chain, round, top, end);
  const int size = window.size;
  matrix += offset + window.begin * (ld + 1);
  FOR_EACH(i, 0, size * size) h[i % size + i / size * LD] = matrix[i % size + i / size * ld];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int step = 0; step < MOVES; ++step) {
    FOR_EACH(bulge, 0, BULGES) {
      const int number = chain * BULGES + bulge;
      const int k = window.lead + step - 3 * bulge;
      Move move = {(T)0, (T)0, (T)0};
      if (number < bulge_count && k >= -1 && k + 2 < size) {
        local T* column = h + (k + 1) + max(k, 0) * LD;
        T x[3] = {column[0], column[1], k + 3 < size ? column[2] : (T)0};
        if (k < 0) start_bulge(x, h, shifts[2 * number], shifts[2 * number + 1]);
        const Reflector reflector = reflector_for(x[0], squares_of(x[1]) + squares_of(x[2]));
        move.tau = reflector.tau;
        move.second = element_of_v(reflector, x[1]);
        move.third = element_of_v(reflector, x[2]);
        for (int i = 0; i < (k < 0 ? 0 : min(3, size - k - 1)); ++i) column[i] = i == 0 ? reflector.beta : (T)0;
      }
      moves[number * MOVES + step] = current[bulge] = move;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH(i, 0, BULGES * WINDOW) {
      const int k = window.lead + step - 3 * (i / WINDOW);
      const int col = i % WINDOW;
      const Move move = current[i / WINDOW];
      if (!is_zero(move.tau) && col > k && col < size) reflect(h + (k + 1) + col * LD, 1, move, k + 3 < size, false);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH(i, 0, BULGES * WINDOW) {
      const int k = window.lead + step - 3 * (i / WINDOW);
      const int row = i % WINDOW;
      const Move move = current[i / WINDOW];
      if (!is_zero(move.tau) && row <= k + 4 && row < size)
        reflect(h + row + (k + 1) * LD, LD, move, k + 3 < size, true);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  FOR_EACH(i, 0, size * size) matrix[i % size + i / size * ld] = h[i % size + i / size * LD];
}

// Applies a round's moves to the rows above each window, from row `limit`, or else to the columns beside it, up to
// column `limit`. A work-group takes LINES of them, and dimension 1 of the grid counts the chains.
KERNEL apply_moves(global T* matrix, long offset, long ld, int top, int end, int round, global const Move* moves,
                   int to_rows, int limit) {
  local T tile[WINDOW * (LINES + 1)];
  local Move own_moves[BULGES * MOVES];
  const int chain = get_group_id(1);
  const Window window = window_of(chain, round, top, end);
  const int size = window.size;
  const int first = (to_rows ? limit : window.begin + size) + get_group_id(0) * LINES;
  const int count = clamp((to_rows ? window.begin : limit) - first, 0, LINES);
  matrix += offset + (to_rows ? first + window.begin * ld : window.begin + first * ld);
  // Neighbouring work-items take neighbours in memory.
  const int height = to_rows ? count : size;
#define IN_TILE(row, col) tile[to_rows ? (row) + (col) * (LINES + 1) : (col) + (row) * (LINES + 1)]
  FOR_EACH(i, 0, count * size) IN_TILE(i % height, i / height) = matrix[i % height + i / height * ld];
  FOR_EACH(i, 0, BULGES * MOVES) own_moves[i] = moves[chain * BULGES * MOVES + i];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int step = 0; step < MOVES; ++step) {
    FOR_EACH(i, 0, BULGES * LINES) {
      const int k = window.lead + step - 3 * (i / LINES);
      const int line = i % LINES;
      const Move move = own_moves[i / LINES * MOVES + step];
      // A failed command may have left anything in a move, so the place is checked too.
      if (!is_zero(move.tau) && line < count && k >= -1 && k + 2 < size)
        reflect(tile + line + (k + 1) * (LINES + 1), LINES + 1, move, k + 3 < size, to_rows);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  FOR_EACH(i, 0, count * size) matrix[i % height + i / height * ld] = IN_TILE(i % height, i / height);
}
