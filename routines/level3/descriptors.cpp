#include "routines/level3/decode.h"
#include "routines/level3/level3_job.h"

namespace blastoff::level3 {
namespace {

constexpr bool kTimed = true;

template <auto Read>
std::unique_ptr<Job> job_for(Arguments& args) {
  const auto task = Read(args);
  return std::make_unique<Level3Job>(task, task.work());
}

std::unique_ptr<Job> batch_job(Arguments& args) {
  constexpr Index kMostGroups = 100'000;  // This keeps the host memory that a call needs within bounds.
  if (args.group_count() > kMostGroups) return cpu_only_job("too many groups");
  Batches batches;
  double total_work = 0;
  for_each_batch(args, [&](const Batch& batch) {
    total_work += batch.work();
    if (batch.products.size > 0) batches.push_back(batch);
  });
  return std::make_unique<Level3Job>(std::move(batches), total_work);
}

}  // namespace

const Descriptor gemm{job_for<read_gemm>, kTimed};
const Descriptor gemmt{job_for<read_gemmt>};  // Some releases of OpenBLAS reject valid arguments to it, or crash.
const Descriptor symm{job_for<read_symm>, kTimed};
const Descriptor hemm{job_for<read_hemm>, kTimed};
const Descriptor syrk{job_for<read_syrk>, kTimed};
const Descriptor herk{job_for<read_herk>, kTimed};
const Descriptor syr2k{job_for<read_syr2k>, kTimed};
const Descriptor her2k{job_for<read_her2k>, kTimed};
const Descriptor trmm{job_for<read_trmm>, kTimed};
const Descriptor trsm{job_for<read_trsm>, kTimed};
const Descriptor gemm_batch{batch_job};
const Descriptor gemm_batch_strided{batch_job};

}  // namespace blastoff::level3
