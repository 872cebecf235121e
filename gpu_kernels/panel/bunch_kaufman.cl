// A panel of A = L D L^H, or L D L^T, with Bunch and Kaufman's pivoting. Follows pivots.cl and pivot_blocks.cl.
//
// The matrix is now M - L W^H, where the panels L and W = L D have yet to be multiplied out. Choosing a pivot takes
// up to two of its columns, each with a search over all rows, so a column is two launches:
//
//   own_column     ends the previous column's step, then makes column k and finds its largest element, the rival
//   rival_column   makes the rival's column and finds its largest element, unless the diagonal is pivot enough
//
// The host does not learn what was chosen. A pivot of order 2 takes the next column too, whose launches then idle.
//
// Interchanges move no data within a panel, so work-groups never need each other's stores. A *row* is an index of
// M, L and W, and its *place* is where the interchanges so far have put it. A work-item has one place, and writes
// the factors by place, which is LAPACK's layout. `move_rows` puts M in order after the panel.

#define ALPHA ((1 + sqrt((REAL)17)) / 8)  // This threshold gives the least bound on the growth of elements.

typedef struct {
  int n;          // Every matrix is gapless, with this many rows.
  int direction;  // A lower triangle is factored forwards, with 1, and an upper one backwards, with -1.
  int hermitian;
  int k;
  int slot;     // The column of L and W that belongs to k.
  int bidders;  // The work-groups of the previous launch.
} Step;

// What `rival_column` leaves for the next `own_column`.
enum { TAKEN, SETTLED, CONTESTED };
typedef struct {
  int state;
  int row;
  int rival_row;
  int rival_place;
} Candidates;

// `columns` holds the own columns of even and of odd k, and the rival's. `notes` holds the Candidates, and each
// work-group's bid in the two searches. `pivots` holds LAPACK's ipiv, its info, and a word that marks overflow.
#define OWN_COLUMN(k) (columns + ((k)&1) * (long)step.n)
#define RIVAL_COLUMN (columns + 2 * (long)step.n)
#define OWN_BIDS (notes + 4)
#define RIVAL_BIDS (notes + 4 + 3 * (long)step.n)
#define INFO (pivots + step.n)
#define OVERFLOWED (pivots + step.n + 1)
#define L(row, slot) panels[(row) + (slot) * (long)step.n]
#define W(row, slot) L(row, PANEL_WIDTH + (slot))
#define FACTORS(place, k) factors[(place) + (k) * (long)step.n]

INLINE int own_place(Step step) { return step.k + step.direction * (int)get_global_id(0); }
INLINE bool is_inside(Step step, int place) { return place >= 0 && place < step.n; }

// `moves` holds the row at each place, and then the last place of each row. Both count from 1, and 0 means unmoved.
INLINE int row_at(Step step, global const int* moves, int place) {
  return moves[place] != 0 ? in_range(moves[place] - 1, step.n) : place;
}

INLINE bool is_stored(Step step, int row, int col) { return (row - col) * step.direction >= 0; }
INLINE long position_of(Step step, int row, int col) {
  return is_stored(step, row, col) ? row + col * (long)step.n : col + row * (long)step.n;
}
// Turns an element of M into what is stored for it, and back.
INLINE T mirrored(Step step, int row, int col, T x) {
  return conjugated_if(step.hermitian && !is_stored(step, row, col), x);
}

// (M - L W^H)(row, col), with the first `slots` columns of the panels.
INLINE T current(Step step, global const T* m, global const T* panels, int slots, int row, int col) {
  const T stale = mirrored(step, row, col, m[position_of(step, row, col)]);
  T sum = 0;
#pragma unroll 8
  for (int slot = 0; slot < slots; ++slot)
    sum = plus_times(sum, L(row, slot), conjugated_if(step.hermitian, W(col, slot)));
  return stale - sum;
}

INLINE T real_if(bool condition, T x) { return condition ? real_only(x) : x; }

// Every kernel that searches holds two contests, of three words each.
INLINE void open_contests(local uint* contests) {
  FOR_EACH(i, 0, 6) contests[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Ends the search of the previous launch. Each work-group does so for itself.
INLINE uint3 best_of_groups(local uint* contest, global const uint* bids, int bidders) {
  uint3 best = 0;
  FOR_EACH(group, 0, bidders) {
    const uint3 bid = vload3(group, bids);
    const bool is_better = bid.x != best.x ? bid.x > best.x : bid.y != best.y ? bid.y > best.y : bid.z > best.z;
    best = is_better ? bid : best;
  }
  return best_bid(contest, true, best);
}

INLINE void bid_for_group(local uint* contest, global uint* bids, bool takes_part, T x, int place) {
  const uint3 best = best_bid(contest, takes_part, bid_for(pivot_size(x), place));
  if (get_local_id(0) == 0) vstore3(best, get_group_id(0), bids);
}

KERNEL rival_column(Step step, global const T* m, global const T* panels, global T* columns,
                    global const int* moves, global int* pivots, global uint* notes) {
  local uint contests[6];
  open_contests(contests);
  const bool is_taken = pivots[step.k] != 0;
  const uint3 rival = best_of_groups(contests, OWN_BIDS, is_taken ? 0 : step.bidders);

  global const T* own = OWN_COLUMN(step.k);
  const int own_row = row_at(step, moves, step.k);
  const REAL diagonal_size = pivot_size(own[own_row]);
  const bool is_contested = diagonal_size < ALPHA * size_in(rival);
  const int rival_place = is_contested ? in_range(row_of(rival), step.n) : step.k;
  const int rival_row = row_at(step, moves, rival_place);
  if (get_global_id(0) == 0) {
    const int state = is_taken ? TAKEN : is_contested ? CONTESTED : SETTLED;
    *(global Candidates*)notes = (Candidates){state, own_row, rival_row, rival_place};
    if (state == SETTLED && diagonal_size == 0 && *INFO == 0) *INFO = step.k + 1;
  }

  const int place = own_place(step);
  const bool has_row = is_contested && is_inside(step, place);
  T x = 0;
  if (has_row) {
    const int row = row_at(step, moves, place);
    // The element that both columns have is copied, so that rounding cannot make them disagree.
    x = place == step.k ? conjugated_if(step.hermitian, own[rival_row])
                        : current(step, m, panels, step.slot, row, rival_row);
    x = RIVAL_COLUMN[row] = real_if(step.hermitian && place == rival_place, x);
  }
  bid_for_group(contests + 3, RIVAL_BIDS, has_row && place != rival_place, x, place);
}

// A panel's first launch has no step to end. The other checks are for notes that a failed command has left.
INLINE Candidates candidates_in(Step step, global const uint* notes) {
  const Candidates noted = *(global const Candidates*)notes;
  const bool has_no_rival = noted.state == CONTESTED && !is_inside(step, step.k);
  const int state = step.slot == 0 ? TAKEN : has_no_rival ? SETTLED : noted.state;
  return (Candidates){state, in_range(noted.row, step.n), in_range(noted.rival_row, step.n),
                      in_range(noted.rival_place, step.n)};
}

enum { OWN_PIVOT, RIVAL_PIVOT, PAIR_PIVOT };

// `largest` is the size of the largest element beside the diagonal in the rival's column.
INLINE int choose_pivot(Candidates candidates, global const T* own, global const T* rival, REAL largest) {
  if (candidates.state != CONTESTED) return OWN_PIVOT;
  const REAL diagonal = size_of(own[candidates.row]);
  const REAL beside = size_of(own[candidates.rival_row]);
  // The bound may underflow, and a zero must not pass it then.
  if (diagonal > 0 && diagonal >= ALPHA * beside * (beside / largest)) return OWN_PIVOT;
  return size_of(rival[candidates.rival_row]) >= ALPHA * largest ? RIVAL_PIVOT : PAIR_PIVOT;
}

INLINE void store_factor(Step step, global T* factors, global int* pivots, int place, int k, T x) {
  FACTORS(place, k) = x;
  if (!all(isfinite(to_pair(x)))) atomic_or(OVERFLOWED, 1);
}

// A launch that `is_last` only ends the previous step. Its k is the first column after the panel.
KERNEL own_column(Step step, int is_last, global const T* m, global T* panels, global T* columns, global int* moves,
                  global int* pivots, global uint* notes, global T* factors) {
  local uint contests[6];
  open_contests(contests);
  const int previous = step.k - step.direction;
  const int place = own_place(step);

  // 1. Choose the previous column's pivot.
  const Candidates candidates = candidates_in(step, notes);
  const bool ends_step = candidates.state != TAKEN;
  const uint3 largest = best_of_groups(contests, RIVAL_BIDS, candidates.state == CONTESTED ? step.bidders : 0);
  global const T* own = OWN_COLUMN(previous);
  global const T* rival = RIVAL_COLUMN;
  const int choice = choose_pivot(candidates, own, rival, size_in(largest));
  const bool is_pair = choice == PAIR_PIVOT;
  global const T* chosen = choice == RIVAL_PIVOT ? rival : own;
  const int pivot_row = choice == RIVAL_PIVOT ? candidates.rival_row : candidates.row;

  // 2. The row that gives way to the rival goes to the rival's place. No work-item reads the move that is written.
  const int vacated = is_pair ? step.k : previous;
  const int filled = choice == OWN_PIVOT ? vacated : candidates.rival_place;
  const bool has_row = is_inside(step, place) && !(is_pair && place == step.k);
  const int row = has_row ? row_at(step, moves, place == filled ? vacated : place) : 0;
  if (has_row && place == filled) {
    moves[place] = row + 1;
    moves[step.n + row] = place + 1;
  }

  // 3. Store the block of D, and L = W inverse(D).
  if (ends_step && get_global_id(0) == 0) {
    store_factor(step, factors, pivots, previous, previous, chosen[pivot_row]);
    pivots[previous] = is_pair ? -(filled + 1) : filled + 1;
    if (is_pair) {
      store_factor(step, factors, pivots, step.k, previous, own[candidates.rival_row]);
      store_factor(step, factors, pivots, step.k, step.k, rival[candidates.rival_row]);
      pivots[step.k] = -(filled + 1);
    }
  }
  T multiplier = 0;
  if (ends_step && has_row) {
    const T pivot = chosen[pivot_row];
    const T w = chosen[row];
    if (is_pair) {
      const T below = own[candidates.rival_row];
      const T above = rival[candidates.row];
      const T other_pivot = rival[candidates.rival_row];
      const T other_w = rival[row];
      const T other_multiplier = solved_in_pair(other_pivot, above, below, pivot, other_w, w);
      multiplier = solved_in_pair(pivot, below, above, other_pivot, w, other_w);
      L(row, step.slot) = other_multiplier;
      W(row, step.slot) = other_w;
      store_factor(step, factors, pivots, place, step.k, other_multiplier);
    } else {
      multiplier = divided(w, as_divisor(pivot));
    }
    L(row, step.slot - 1) = multiplier;
    W(row, step.slot - 1) = w;
    store_factor(step, factors, pivots, place, previous, multiplier);
  }

  // 4. Make column k. The newest column of W is still being stored, so its element comes from `chosen`.
  const bool makes_column = has_row && !is_pair && !is_last;
  T x = 0;
  if (makes_column) {
    const int col = row_at(step, moves, step.k == filled ? vacated : step.k);
    x = current(step, m, panels, ends_step ? step.slot - 1 : step.slot, row, col);
    if (ends_step) x -= times(multiplier, conjugated_if(step.hermitian, chosen[col]));
    x = OWN_COLUMN(step.k)[row] = real_if(step.hermitian && place == step.k, x);
  }
  bid_for_group(contests + 3, OWN_BIDS, makes_column && place != step.k, x, place);
}

// Takes each row and column of M to its place, from k on. Only the panel's own rows can have moved there, so what
// is read lies before k and what is written does not. Dimension 1 of the launch is the row.
KERNEL move_rows(Step step, global T* m, global const int* moves, global const int* pivots) {
  const int first_place = pivots[step.k] != 0 ? step.k + step.direction : step.k;
  const int row = step.k - step.direction * (int)get_group_id(1);
  const int place = moves[step.n + row] - 1;
  if (!is_inside(step, place) || !is_stored(step, place, first_place) || row_at(step, moves, place) != row) return;

  const int col_place = own_place(step);
  if (!is_inside(step, col_place) || !is_stored(step, col_place, first_place)) return;
  const int col = row_at(step, moves, col_place);
  // Where two moved rows cross, one of them writes the element.
  if (col != col_place && !is_stored(step, place, col_place)) return;
  const T x = mirrored(step, row, col, m[position_of(step, row, col)]);
  m[position_of(step, place, col_place)] = mirrored(step, place, col_place, x);
}
