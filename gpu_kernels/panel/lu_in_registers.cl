// LU of a whole panel in one launch, with the panel in the registers of several work-groups.
//
// A group holds ROWS rows. PARTS work-items share a row, each with every PARTS-th column, and the columns rotate
// through their registers so that the column being eliminated is always first. Rows never move: each remembers its
// position and is stored there at the end.
//
// For each column, every group posts its best bid and the bid's row in its mailbox, and reads the other groups'
// bids and then the winner's row. OpenCL does not promise that groups run at the same time, or that volatile stores
// reach the other groups. So every wait is bounded, and a timeout is reported.

#define ROWS (THREADS / PARTS)
#define OWN_COLS (BLOCK / PARTS)
#define MOST_POLLS (1 << 22)  // About a second.

// A word of mail is 32 bits of content and the number of the column, in one store. So no fence is needed. A group
// is never two columns ahead of another, so two mailboxes a group are enough.
#define WORDS ((int)(sizeof(T) / 4))
#define MAILBOX_WORDS (4 + BLOCK * WORDS)
#define MAILBOX(group) (mail + 4 + ((group)*2 + j % 2) * MAILBOX_WORDS)
#define GAVE_UP mail[0]

typedef union {
  T value;
  uint words[4];
} Letter;

INLINE void post(volatile global ulong* to, uint stamp, const uint* words, int count) {
  UNROLL for (int i = 0; i < count; ++i) to[i] = upsample(stamp, words[i]);
}

INLINE void collect(volatile global ulong* mail, volatile global ulong* from, uint stamp, uint* words, int count) {
  for (int polls = 1;; ++polls) {
    bool has_come = true;
    UNROLL for (int i = 0; i < count; ++i) {
      const ulong word = from[i];
      words[i] = (uint)word;
      has_come &= word >> 32 == stamp;
    }
    if (has_come || (polls % 16 == 0 && GAVE_UP)) return;
    if (polls == MOST_POLLS) GAVE_UP = 1;
  }
}

// `mail` was cleared before the matrix's first panel. There are at most THREADS groups.
KERNEL factor_in_registers(global T* a, long ld, int all_rows, int first, int width, global int* pivots,
                           volatile global ulong* mail) {
  local uint contests[2 * BLOCK][3];
  local T column[2][ROWS];
  local T own_best[BLOCK];
  local T pivot_row[BLOCK] __attribute__((aligned(16)));
  local T pivot;
  local int winner;
  const int id = get_local_id(0);
  const int part = id / ROWS;
  const int rows = all_rows - first;
  int position = get_group_id(0) * ROWS + id % ROWS;
  a += first * (ld + 1);

  T x[OWN_COLS];
  UNROLL for (int i = 0; i < OWN_COLS; ++i) {
    x[i] = position < rows && i * PARTS + part < width ? a[position + (i * PARTS + part) * ld] : (T)0;
  }
  FOR_EACH(i, 0, 3 * 2 * BLOCK) contests[i / 3][i % 3] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int j = 0; j < width; ++j) {
    const uint stamp = first + j + 1;
    const int turns = j / PARTS;
    const bool has_column = part == j % PARTS;
    const bool is_live = position >= j && position < rows;
    if (has_column) column[j % 2][id % ROWS] = x[0];
    const uint3 own_bid = best_bid(contests[2 * j], has_column && is_live, bid_for(pivot_size(x[0]), position));

    uint bid[3] = {own_bid.x, own_bid.y, own_bid.z};
    if (id == 0) post(MAILBOX(get_group_id(0)), stamp, bid, 3);
    if (position == row_of(own_bid)) {
      UNROLL for (int i = 0; i < OWN_COLS; ++i) own_best[part * OWN_COLS + i] = x[i];
    }
    barrier(ALL_MEMORY);
    // The last work-items post, since the first work-items are about to wait.
    for (int i = THREADS - 1 - id; i < BLOCK; i += THREADS) {
      const Letter letter = {own_best[i]};
      post(MAILBOX(get_group_id(0)) + 4 + i * WORDS, stamp, letter.words, WORDS);
    }

    const bool watches = id < get_num_groups(0);
    if (watches) collect(mail, MAILBOX(id), stamp, bid, 3);
    const uint3 winning_bid = best_bid(contests[2 * j + 1], watches, (uint3)(bid[0], bid[1], bid[2]));
    if (watches && bid[2] == winning_bid.z) winner = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH(i, 0, BLOCK) {
      Letter letter;
      collect(mail, MAILBOX(winner) + 4 + i * WORDS, stamp, letter.words, WORDS);
      const int col = (i % OWN_COLS + turns) * PARTS + i / OWN_COLS;
      pivot_row[i] = col > j && col < BLOCK ? letter.value : (T)0;
      if (col == j) pivot = as_divisor(letter.value);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Even after a wait has run out, the swaps must stay inside the matrix.
    const int best = clamp(row_of(winning_bid), j, rows - 1);
    if (get_global_id(0) == 0) pivots[first + j] = first + best;
    // l = A(row, j) / pivot, and A(row, j + 1:) -= l * U(j, j + 1:)
    if (is_live && position != best) {
      const T multiplier = quotient(column[j % 2][id % ROWS], pivot, reciprocal_if_safe(pivot));
      UNROLL for (int i = 0; i < OWN_COLS; ++i) x[i] -= times(multiplier, pivot_row[part * OWN_COLS + i]);
      if (has_column) x[0] = multiplier;
    }
    position = position == best ? j : position == j ? best : position;
    if (j % PARTS == PARTS - 1) {
      const T done = x[0];
      UNROLL for (int i = 1; i < OWN_COLS; ++i) x[i - 1] = x[i];
      x[OWN_COLS - 1] = done;
    }
  }

  UNROLL for (int i = 0; i < OWN_COLS; ++i) {
    const int col = (i + width / PARTS) % OWN_COLS * PARTS + part;
    if (position < rows && col < width) a[position + col * ld] = x[i];
  }
}
