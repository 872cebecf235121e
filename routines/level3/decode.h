// Level-3 calls as updates, solves and batches. An update's C comes out column-major.
#pragma once

#include "core/arguments.h"
#include "core/update.h"

namespace blastoff::level3 {

Update read_gemm(Arguments& args);
Update read_gemmt(Arguments& args);
Update read_symm(Arguments& args);
Update read_hemm(Arguments& args);
Update read_syrk(Arguments& args);
Update read_herk(Arguments& args);
Update read_syr2k(Arguments& args);
Update read_her2k(Arguments& args);
Update read_trmm(Arguments& args);
Solve read_trsm(Arguments& args);

// For gemm_batch_strided, or a group of gemm_batch whose products start at `first_listed` in the lists.
Batch read_batch(Arguments& args, std::optional<Index> first_listed);

// Visits the batches of either kind of batch call, up to the first bad argument.
template <class Visitor>
void for_each_batch(Arguments& args, Visitor visit) {
  if (!args.has_groups()) {
    const Batch batch = read_batch(args, {});
    if (!args.bad_argument()) visit(batch);
    return;
  }
  Index first = 0;
  for (Index number = 0; number < args.group_count(); ++number) {
    Arguments group(args.group(number));
    const Batch batch = read_batch(group, first);
    if (const auto bad = group.bad_argument()) return args.require(false, *bad);
    visit(batch);
    first = batch.products.end();
  }
}

}  // namespace blastoff::level3
