// Rewrites an operand in the order in which multiply.cl reads it. Transposes, conjugation, symmetry, complex
// numbers and ragged edges all end here, so there is one multiply loop, without conditions.
//
// The source is A, or the transpose of B: rows x depth. It becomes slivers of TILE rows, each a run of steps,
// padded with zeros. One work-group writes one step.
//
//            depth ->
//   sliver 0 | step 0 | step 1 | step 2 |
//   sliver 1 | step 0 | step 1 | step 2 |
//
// A complex product becomes a real product with the same operations, whose result is C's own interleaved storage
// (the 1m method of Van Zee). Each element of A becomes 2 x 2 reals, and each element of B 2 x 1:
//
//   | re c |   | re a  -im a |   | re b |
//   | im c | = | im a   re a | * | im b |

// `stored_side` is 0 for a general matrix. For a symmetric matrix it is the sign of (column - row - diagonal) in
// the stored triangle, whose mirror image gives the other triangle. Dimension 1 of the launch is the batch.
KERNEL pack(global const REAL* source, long source_offset, long source_batch_stride, long row_stride,
            long depth_stride, long rows, long depth, int is_complex, int conjugate, int stored_side, int hermitian,
            long diagonal, int is_b, global uint4* packed, long packed_offset, uint steps) {
  const uint group = get_group_id(0);
  const long first_row = (long)(group / steps) * TILE;
  const long first_depth = (long)(group % steps) * STEP;
  const int doubles_rows = is_complex && !is_b;
  source += source_offset + get_group_id(1) * source_batch_stride;
  packed += packed_offset + (long)(get_group_id(1) * get_num_groups(0) + group) * STEP_VECTORS;

  REAL values[PACKS];
  UNROLL for (int i = 0; i < PACKS; ++i) {
    const int2 position = packed_position(i, is_b);
    const long row = (first_row + position.x) >> doubles_rows;
    const long column = (first_depth + position.y) >> is_complex;
    const int imaginary = (position.x & doubles_rows) ^ (position.y & is_complex);
    const int upper_right = doubles_rows & position.y & ~position.x;

    const long from_diagonal = column - row - diagonal;
    const int mirrored = from_diagonal * stored_side < 0;
    const long shift = mirrored ? from_diagonal : 0;
    const long offset = (row + shift) * row_stride + (column - shift) * depth_stride + imaginary;
    const bool is_zero = row >= rows || column >= depth || (hermitian && imaginary && from_diagonal == 0);
    const REAL value = is_zero ? 0 : source[offset];
    values[i] = (imaginary & (conjugate ^ (hermitian & mirrored))) != upper_right ? -value : value;
  }
#ifdef OWN_FORMAT
  pack_step(values, packed, steps);
#else
  UNROLL for (int i = 0; i < PACKS; ++i)((global SUM*)packed)[i * THREADS + get_local_id(0)] = values[i];
#endif
}
