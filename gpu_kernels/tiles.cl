// A GEMM program goes on with this file, one variant, pack.cl and multiply.cl. The host also defines:
//
//   PACKED   the type in which operands are packed, multiplied and summed; never narrower than REAL
//   TILE     a work-group computes TILE x TILE real elements of C,
//   STEP     going STEP deep at a time
//
// A variant defines how a step is laid out, loaded and multiplied:
//
//   Stages, Loader          the local and the private state of the loads
//   packed_position()       which (row, depth) of a step each packed element is
//   start_loads(), await_step(), release_step()
//   multiply_step()         adds one step to a work-item's sums
//   sum_position()          which (row, column) of the tile each sum is

#define STEP_SIZE (TILE * STEP)       // Elements of one operand in one step.
#define SUMS (TILE * TILE / THREADS)  // Elements of C in one work-item's registers.
