#include "policy/workload.h"

namespace blastoff {
namespace {

double stored_bytes(const HostMatrix& matrix) {
  return stored_elements(matrix) * static_cast<double>(element_bytes(matrix.precision));
}

double extent(Index size) { return static_cast<double>(std::max<Index>(1, size)); }

double in_reals(double work, Precision precision) { return is_complex(precision) ? 4 * work : work; }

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
          .real_work = in_reals(work_of(update), update.precision()),
          .a_bytes = stored_bytes(update.a),
          .b_bytes = b_is_a ? 0 : stored_bytes(update.b),
          .c_bytes = stored_bytes(update.c)};
}

Workload workload_of(const Solve& solve) {
  Workload workload = workload_of(as_product(solve));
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

Workload workload_of(const VectorJob& job) {
  Workload workload{Family::below_level_3, job.precision};
  workload.real_work = in_reals(job.work, job.precision);
  for (const VectorArray* array : {&job.a, &job.x, &job.y}) {
    if (array->read) workload.a_bytes += stored_bytes(array->memory);
    if (array->written) workload.c_bytes += stored_bytes(array->memory);
  }
  return workload;
}

Workload workload_of(const Factorization& task) {
  const double a_bytes = stored_bytes(task.a.rows == task.a.cols ? task.a : task.a.with_form(Form::general));
  const double b_bytes = stored_bytes(task.b);
  return {.family = Family::lapack,
          .precision = task.precision(),
          .rows = extent(task.a.rows),
          .cols = extent(task.b.cols + (task.writes_a() ? task.a.cols : 0)),
          .depth = extent(task.order),
          .square_on_right = task.b.transposed,
          .real_work = in_reals(work_of(task), task.precision()),
          .a_bytes = a_bytes,
          .b_bytes = b_bytes,
          .c_bytes = b_bytes + (task.writes_a() ? a_bytes : 0),
          .lapack = {task.operation, false, extent(task.order) / (task.factorizes ? 1 : 4),
                     task.factorizes ? a_bytes : 0, 0,
                     stored_bytes(task.a.with_form(Form::general)) * (task.use == Use::invert ? 2 : 1) + b_bytes}};
}

Workload workload_of(const Spectrum& task) {
  const double order = extent(task.a.cols);
  const double sides = task.is_svd() ? 2 : 1;
  const bool is_tall = task.a.rows > task.a.cols;
  const double square_bytes = order * order * static_cast<double>(element_bytes(task.precision()));
  return {
      .family = Family::lapack,
      .precision = task.precision(),
      .rows = extent(task.a.rows),
      .cols = order,
      .depth = order,
      .real_work = in_reals(work_of(task), task.precision()),
      .a_bytes = stored_bytes(task.a),
      .c_bytes = stored_bytes(task.left) + stored_bytes(task.right),
      .lapack = {task.operation, task.has_vectors(), order * (3 * sides + (is_tall ? 1 : 0)),
                 is_tall ? stored_bytes(task.a) : 0, sides * square_bytes * order / 3,
                 stored_bytes(task.a) * (is_tall ? 2 : 1) + square_bytes * (sides + (task.has_vectors() ? 2 : 0)),
                 task.subset.is_by_value ? 0 : extent(task.subset.places.size) / order}};
}

Workload workload_of(const Trial& trial) {
  Workload found;
  const std::byte other{};  // B must not seem to be A.
  sum_over_workloads(to_job(trial.call(nullptr, &other)).task, [&](const Workload& workload) {
    found = workload;
    return 0.0;
  });
  return found;
}

}  // namespace blastoff
