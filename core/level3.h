// Level-3 calls as updates, solves and batches. An update's C comes out column-major.
#pragma once

#include "core/operands.h"
#include "core/update.h"

namespace blastoff {

// For all but trsm.
Update to_update(Operands& operands);

Solve to_solve(Operands& operands);

// For gemm_batch_strided, or a group of gemm_batch whose products start at `first_listed` in the lists.
Batch to_batch(Operands& operands, std::optional<Index> first_listed);

// Visits the batches of either kind of batch call. Stops at a bad argument, and returns it.
template <class Visitor>
std::optional<Parameter> for_each_batch(const Call& call, Visitor visit) {
  const bool grouped = call.operation() == Operation::gemm_batch;
  if (const auto bad = Operands(call).bad_argument()) return bad;
  Index first = 0;
  for (Index number = 0; number < (grouped ? call[Parameter::groups] : 1); ++number) {
    const Call group = grouped ? call.group(number) : call;
    Operands operands(group);
    const Batch batch = to_batch(operands, grouped ? std::optional(first) : std::nullopt);
    if (operands.bad_argument()) return operands.bad_argument();
    visit(batch);
    first = batch.products.end();
  }
  return {};
}

}  // namespace blastoff
