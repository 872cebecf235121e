// A GEMM program is prelude.cl, this file, one variant, pack.cl and multiply.cl. The host also defines:
//
//   SUM          the type in which products are summed; never narrower than REAL
//   TILE         a work-group computes TILE x TILE real elements of C,
//   STEP         going STEP deep at a time
//   STEP_BYTES   the size of one operand's step once it is packed
//
// A variant defines how a step is laid out, loaded and multiplied:
//
//   packed_position()       which (row, depth) of a step each of a work-item's PACKS elements is
//   pack_step()             stores those elements, if OWN_FORMAT is defined; otherwise they go in order, as SUM
//   Stages, Loader          the local and the private state of the loads
//   start_loads(), await_step(), release_step()
//   multiply_step()         adds one step to a work-item's sums, after which come SPARE_SUMS for its own use
//   sum_position()          which (row, column) of the tile each sum is

#define STEP_SIZE (TILE * STEP)  // Elements of one operand in one step.
#define STEP_VECTORS (STEP_BYTES / 16)
#define PACKS (STEP_SIZE / THREADS)
#define SUMS (TILE * TILE / THREADS)  // Elements of C in one work-item's registers.
