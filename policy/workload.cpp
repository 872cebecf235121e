#include "policy/workload.h"

namespace blastoff {
namespace {

Family family_of(const Update& update) {
  if (update.c.is_structured()) return update.second ? Family::rank_2k : Family::rank_k;
  if (update.a.is_triangular()) return Family::triangular_product;
  return update.a.is_structured() ? Family::symmetric : Family::general;
}

}  // namespace

Workload workload_of(const Update& update) {
  if (update.b.is_structured()) return workload_of(update.transpose());
  const bool b_is_a = update.c.is_structured() && !update.second && update.a.origin == update.b.origin;
  return {.family = family_of(update),
          .precision = update.precision(),
          .rows = extent(update.c.rows),
          .cols = extent(update.c.cols),
          .depth = extent(update.depth()),
          .square_on_right = update.c.transposed,
          .accumulates = update.beta != 0.0,
          .real_work = in_reals(update.work(), update.precision()),
          .a_bytes = stored_bytes(update.a),
          .b_bytes = b_is_a ? 0 : stored_bytes(update.b),
          .c_bytes = stored_bytes(update.c)};
}

Workload workload_of(const Solve& solve) {
  Workload workload = workload_of(solve.as_product());
  workload.family = Family::solve;
  return workload;
}

Workload workload_of(const Batch& batch) {
  Workload workload = workload_of(batch.pattern);
  workload.products = static_cast<double>(batch.products.size);
  for (double* total : {&workload.real_work, &workload.a_bytes, &workload.b_bytes, &workload.c_bytes}) {
    *total *= workload.products;
  }
  return workload;
}

}  // namespace blastoff
