#include "core/job.h"

#include "core/level3.h"

namespace blastoff {
namespace {

// Both keep the host memory that a call needs within bounds.
constexpr Index kMostGroups = 100'000;
constexpr Index kMostVectorOutputBytes = Index{192} << 20;
// The panel kernels count rows in 32 bits.
constexpr Index kMostLapackExtent = Index{1} << 30;

constexpr const char* kInvalid = "invalid arguments";

Job batch_job(const Call& call) {
  if (call[Parameter::groups] > kMostGroups) return {.cpu_only = "too many groups"};
  Batches batches;
  double work = 0;
  const auto bad = for_each_batch(call, [&](const Batch& batch) {
    work += work_of(batch.pattern) * static_cast<double>(batch.products.size);
    if (batch.products.size > 0) batches.push_back(batch);
  });
  return {std::move(batches), work, bad ? kInvalid : nullptr};
}

Job level3_job(Operands& operands) {
  const Call& call = operands.call();
  if (call.has(Parameter::count)) return batch_job(call);
  if (call.operation() == Operation::trsm) {
    const Solve solve = to_solve(operands);
    return {solve, work_of(as_product(solve))};
  }
  const Update update = to_update(operands);
  return {update, work_of(update)};
}

Job vector_job(const VectorJob& task) {
  Job job{task, task.work};
  if (task.work == 0) return job;
  if ((task.x.written && task.arguments.x.step == 0) ||
      (task.y.written && task.arguments.y.step == 0 && task.kernel == VectorKernel::map)) {
    job.cpu_only = "an output's increment is zero";
  }
  Index output_bytes = 0;
  for (const VectorArray* array : {&task.a, &task.x, &task.y})
    output_bytes += array->written ? array->memory.bytes() : 0;
  if (output_bytes > kMostVectorOutputBytes) job.cpu_only = "the output is over the limit for this level";
  return job;
}

Job factorization_job(const Factorization& task) {
  Job job{task, work_of(task)};
  if (task.operation == Operation::gels && (task.op != kNoTranspose || task.a.rows < task.a.cols))
    job.cpu_only = "only overdetermined systems without a transpose are offloaded";
  return job;
}

Job lapack_job(Operands& operands) {
  const Call& call = operands.call();
  if (call.is_workspace_query()) return {.cpu_only = "a workspace query"};
  if (std::max({call[Parameter::m], call[Parameter::n], call[Parameter::nrhs]}) > kMostLapackExtent)
    return {.cpu_only = "a size is over 2^30"};
  if (!is_spectral(call.operation())) return factorization_job(to_factorization(operands));
  const Spectrum task = to_spectrum(operands);
  return {task, work_of(task)};
}

Job unchecked_job(Operands& operands) {
  switch (operands.call().routine().signature().level) {
    case Level::one: return vector_job(level1_job(operands.call()));
    case Level::two: return vector_job(level2_job(operands));
    case Level::three: return level3_job(operands);
    case Level::copy: return vector_job(copy_job(operands));
    case Level::lapack: return lapack_job(operands);
    default: return {.cpu_only = "a scalar routine"};
  }
}

}  // namespace

double stored_elements(const HostMatrix& matrix) {
  const auto cols = static_cast<double>(matrix.cols);
  return static_cast<double>(matrix.rows) * (matrix.is_structured() ? (cols + 1) / 2 : cols);
}

double work_of(const Update& update) {
  if (!update.has_product()) return 0;
  const auto depth = static_cast<double>(update.depth());
  const double mean_depth = update.is_triangular() ? (depth + 1) / 2 : depth;
  return stored_elements(update.c) * mean_depth * (update.second ? 2 : 1);
}

Job to_job(const Call& call) {
  Operands operands(call);
  Job job = operands.bad_argument() ? Job{} : unchecked_job(operands);
  if (operands.bad_argument()) job.cpu_only = kInvalid;
  return job;
}

}  // namespace blastoff
