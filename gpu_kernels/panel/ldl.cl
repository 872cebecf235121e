// For solving with the factors of sytrf and hetrf. Follows pivot_blocks.cl.
//
// LAPACK leaves each column of L as it was at that column's step. With the later interchanges made too, L is a
// plain triangle, and A = P L D L^H P^T. Here rows and columns are in the order of elimination, so L is lower for
// either triangle of A. Every matrix but LAPACK's factors is gapless, with n rows.
//
//   links    for each column, the other column of its block of D, or itself. Then the row with which that one was
//            interchanged, or the same again in the second column of a block
//   blocks   two columns: D's diagonal, and the element beside it in the same row
//   order    P, as the caller's row for each of ours

// A work-item makes one row of L. It follows that row back through the interchanges, and so ends with its origin.
KERNEL unpack(global const T* factors, Strides in, int n, int is_reversed, int hermitian, global const int2* links,
              global T* l, global T* blocks, global int* order) {
#define FACTORS(row, col) factors[in.offset + (row)*in.row_stride + (col)*in.col_stride]
  const int row = get_global_id(0);
  if (row >= n) return;
  const int mate = in_range(links[row].x, n);
  blocks[row] = hermitian ? real_only(FACTORS(row, row)) : FACTORS(row, row);
  blocks[n + row] = conjugated_if(hermitian && mate > row, FACTORS(max(row, mate), min(row, mate)));

  // Neighbours keep to the same column, so they all start from the group's last row.
  int place = row;
  for (int last = min(n, (int)(get_group_id(0) + 1) * THREADS) - 1; last >= 0; last -= STRIP) {
    T strip[STRIP];
    UNROLL for (int i = 0; i < STRIP; ++i) {
      const int col = last - i;
      const int2 link = links[max(col, 0)];
      strip[i] = col >= 0 && col < row && col != mate ? FACTORS(place, col) : (T)0;
      if (col >= 0) place = in_range(place == link.x ? link.y : place == link.y ? link.x : place, n);
    }
    UNROLL for (int i = 0; i < STRIP; ++i) {
      if (last - i >= 0 && last - i < row) l[row + (last - i) * (long)n] = strip[i];
    }
  }
  order[row] = is_reversed ? n - 1 - place : place;
}

// In the other kernels a work-item has one of `count` elements.

// ours = P^T theirs, or theirs = P ours if `restores`.
KERNEL permute_rows(global T* theirs, long offset, global T* ours, int n, long count, global const int* order,
                    int restores) {
  const long i = get_global_id(0);
  if (i >= count) return;
  const int row = i % n;
  global T* their_element = theirs + offset + (i - row + in_range(order[row], n));
  if (restores) {
    *their_element = ours[i];
  } else {
    ours[i] = *their_element;
  }
}

// Y = inverse(D) X. The first row of a block does both, so Y may be X.
KERNEL divide(global const T* x, global T* y, int n, long count, global const int2* links, global const T* blocks) {
  const long i = get_global_id(0);
  if (i >= count) return;
  const int row = i % n;
  const int mate = in_range(links[row].x, n);
  if (mate == row) y[i] = divided(x[i], blocks[row]);
  if (mate <= row) return;
  const T first = x[i];
  const T second = x[i + 1];
  y[i] = solved_in_pair(blocks[row], blocks[n + row], blocks[n + mate], blocks[mate], first, second);
  y[i + 1] = solved_in_pair(blocks[mate], blocks[n + mate], blocks[n + row], blocks[row], second, first);
}

// One triangle of theirs = P ours P^T, from the lower triangle of ours. `side` is the sign of (column - row) there.
KERNEL permute_triangle(global const T* ours, global T* theirs, int n, long count, global const int* order,
                        int side, int hermitian) {
  const long i = get_global_id(0);
  if (i >= count || i % n < i / n) return;
  const int row = in_range(order[i % n], n);
  const int col = in_range(order[i / n], n);
  const bool is_mirrored = (col - row) * side < 0;
  const T x = hermitian && row == col ? real_only(ours[i]) : conjugated_if(hermitian && is_mirrored, ours[i]);
  theirs[is_mirrored ? col + row * (long)n : row + col * (long)n] = x;
}
