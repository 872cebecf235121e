// The parameters that a routine has tell its matrix's form and storage, so no routine is named here for them.
#include "core/image.h"
#include "core/vector_job.h"

namespace blastoff {
namespace {

using enum Parameter;

// Describes op(A) to the kernel, and returns it.
HostMatrix set_matrix(VectorJob& job, Operands& operands) {
  const Call& call = operands.call();
  const Index op = call.has(trans_a) ? call[trans_a] : kNoTranspose;
  Index rows = call[call.has(m) ? m : n];
  Index cols = call[n];
  if (op == kTranspose || op == kConjugateTranspose) std::swap(rows, cols);
  HostMatrix view = operands.view(a, call[lda], op, rows, cols);
  if (call.has(uplo)) view = operands.with_form(view, call.has(diag) ? Form::triangular : Form::hermitian, op);
  const HostMatrix stored = view.as_stored();

  MatrixLayout& shape = job.arguments.a;
  shape = {.storage = kFullStorage,
           .ld = stored.rows,
           .below = stored.rows,
           .above = stored.cols,
           .transposed = view.transposed,
           .conjugated = view.conjugated,
           .hermitian = view.form == Form::hermitian,
           .unit_diagonal = view.form == Form::unit_triangular};
  if (call.has(k)) shape.below = shape.above = call[k];
  if (call.has(kl)) {
    shape.below = call[call[layout] == kRowMajor ? ku : kl];
    shape.above = call[kl] + call[ku] - shape.below;
  }
  if (call.has(uplo)) (stored.lower ? shape.above : shape.below) = 0;

  job.a = {.memory = stored, .read = true};
  if (!call.has(lda)) {
    shape.storage = kPackedStorage;
    const Index size = rows * (rows + 1) / 2;
    job.a.memory = {view.origin, view.precision, size, 1, size};
  } else if (call.has(k) || call.has(kl)) {
    shape.storage = kBandStorage;
    shape.ld = shape.below + shape.above + 1;
    job.a.memory = {view.origin, view.precision, shape.ld, stored.cols, view.ld};
  }
  if (call.has(lda)) operands.require(view.ld >= std::max<Index>(1, shape.ld), lda);

  job.arguments.rows = rows;
  job.arguments.cols = cols;
  const Index longest_row = std::min(stored.rows, (shape.below + shape.above) * (shape.hermitian + 1) + 1);
  const bool is_half = call.has(uplo) && !call.has(beta) && shape.storage != kBandStorage;
  job.work = static_cast<double>(stored.cols) *
             (is_half ? static_cast<double>(rows + 1) / 2 : static_cast<double>(longest_row));
  if (call.alpha() == 0.0) job.work = 0;
  return view;
}

}  // namespace

VectorJob level2_job(Operands& operands) {
  const Call& call = operands.call();
  const Operation operation = call.operation();
  VectorJob job{.precision = call.precision(), .scalars = {call.alpha(), call.beta()}};
  const HostMatrix matrix = set_matrix(job, operands);

  if (call.has(beta)) {
    job.kernel = VectorKernel::multiply_vector;
    job.set_x(call, matrix.cols);
    job.set_y(call, matrix.rows);
    job.y.read = call.beta() != 0.0;
    job.y.written = true;
  } else if (operation == Operation::trsv || operation == Operation::tbsv || operation == Operation::tpsv) {
    job.kernel = VectorKernel::solve_vector;
    job.set_x(call, matrix.rows);
    job.x.written = true;
  } else if (call.has(diag)) {
    job.kernel = VectorKernel::multiply_vector;
    job.set_x(call, matrix.rows);
    job.y = {.memory = job.x.memory, .written = true};
    job.arguments.y = job.arguments.x;
  } else {
    job.kernel = VectorKernel::update_rank;
    job.set_x(call, matrix.rows);
    if (call.has(y)) job.set_y(call, matrix.cols);
    job.a.written = true;
    job.arguments.with_y = call.has(y);
    job.arguments.conjugate = operation != Operation::geru;
    if (call.has(y) && call.has(uplo)) job.work *= 2;
  }
  return job;
}

VectorJob copy_job(Operands& operands) {
  const Call& call = operands.call();
  VectorJob job{.precision = call.precision(), .scalars = {call.alpha()}};
  if (call.operation() == Operation::omatcopy) {
    job.kernel = VectorKernel::copy_matrix;
    const HostMatrix source = set_matrix(job, operands);
    const HostMatrix target = operands.matrix(b, ldb, kNoTranspose, source.rows, source.cols);
    job.y = {.memory = target.as_stored(), .written = true};
    if (target.transposed) {
      job.arguments.a.transposed = !source.transposed;
      std::swap(job.arguments.rows, job.arguments.cols);
    }
    return job;
  }

  const Image image = to_image(operands);
  const auto flat = [&](Parameter array, Index size) {
    return HostMatrix{call.address(array), call.precision(), size, 1, size};
  };
  job.kernel = VectorKernel::image_to_columns;
  job.a = {.memory = flat(a, image.pixels()), .read = true};
  job.y = {.memory = flat(b, image.column_elements()), .written = true};
  job.arguments.rows = image.column_elements();
  job.arguments.down = image.down;
  job.arguments.across = image.across;
  job.work = image.pixels() > 0 ? static_cast<double>(image.column_elements()) : 0;
  return job;
}

}  // namespace blastoff
