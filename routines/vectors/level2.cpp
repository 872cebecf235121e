// Level 2, and the two routines that rearrange a matrix.

#include "routines/vectors/image.h"
#include "routines/vectors/vector_job.h"

namespace blastoff::vectors {
namespace {

// Describes op(A) to the kernel. A band has `below` and `above` diagonals, as it is stored.
VectorTask on_matrix(Arguments& args, VectorKernel kernel, HostMatrix view, MatrixStorage storage, Index below,
                     Index above) {
  VectorTask task{.kernel = kernel, .precision = args.precision()};
  const HostMatrix stored = view.as_stored();
  MatrixLayout& shape = task.arguments.a;
  shape = {.storage = storage,
           .ld = stored.rows,
           .below = storage == kBandStorage ? below : stored.rows,
           .above = storage == kBandStorage ? above : stored.cols,
           .transposed = view.transposed,
           .conjugated = view.conjugated,
           .hermitian = view.form == Form::hermitian,
           .unit_diagonal = view.form == Form::unit_triangular};
  if (view.is_structured()) (stored.lower ? shape.above : shape.below) = 0;
  if (storage == kBandStorage) shape.ld = shape.below + shape.above + 1;

  task.a = {.memory = stored, .read = true};
  if (storage == kPackedStorage) {
    task.a.memory = args.column(a, view.rows * (view.rows + 1) / 2);
  } else {
    task.a.memory.ld = args.at_least(lda, shape.ld);
    if (storage == kBandStorage)
      task.a.memory = {view.origin, view.precision, shape.ld, stored.cols, task.a.memory.ld};
  }
  if (storage == kFullStorage &&
      (kernel == VectorKernel::multiply_vector || kernel == VectorKernel::solve_vector)) {
    view.ld = task.a.memory.ld;
    task.thin = {.a = view, .is_solve = kernel == VectorKernel::solve_vector};
  }
  task.arguments.rows = view.rows;
  task.arguments.cols = view.cols;
  // A product reads both halves of a Hermitian matrix. Other routines touch only what is stored.
  const bool is_mirrored = view.form == Form::hermitian && kernel == VectorKernel::multiply_vector;
  const Index longest_row = std::min(stored.rows, (shape.below + shape.above) * (is_mirrored ? 2 : 1) + 1);
  const bool is_half = view.is_structured() && !is_mirrored && storage != kBandStorage;
  task.work = is_half ? stored_elements(view) : static_cast<double>(stored.cols) * static_cast<double>(longest_row);
  return task;
}

VectorTask on_general(Arguments& args, VectorKernel kernel, Index op, MatrixStorage storage = kFullStorage) {
  const HostMatrix view =
      transposes(op) ? args.view(a, 0, args[n], args[m], op) : args.view(a, 0, args[m], args[n], op);
  return on_matrix(args, kernel, view, storage, args[args.is_row_major() ? ku : kl],
                   args[args.is_row_major() ? kl : ku]);
}

VectorTask on_square(Arguments& args, VectorKernel kernel, Form form, Index op, MatrixStorage storage) {
  return on_matrix(args, kernel, args.with_form(args.view(a, 0, args[n], args[n], op), form, op), storage, args[k],
                   args[k]);
}

void read_x(VectorTask& task, Arguments& args, Index size) {
  args.require(args[incx] != 0, incx);
  set_x(task, args, size);
}

void read_y(VectorTask& task, Arguments& args, Index size) {
  args.require(args[incy] != 0, incy);
  set_y(task, args, size);
}

void set_alpha(VectorTask& task, Scalar value) {
  task.scalars[0] = value;
  if (value == 0.0) task.work = 0;
}

// Completes the thin form, or drops it. A vector that runs backwards is left to the general kernels.
VectorTask with_vectors(VectorTask task) {
  if (!task.thin) return task;
  const auto column = [](const VectorArray& array) {
    return array.memory.cols > 1 ? array.memory.transpose() : array.memory;
  };
  ThinTask thin = *task.thin;
  thin.x = column(task.x);
  thin.y = column(thin.is_solve ? task.x : task.y);
  thin.alpha = thin.is_solve ? 1 : task.scalars[0];
  thin.beta = task.scalars[1];
  task.thin =
      task.arguments.x.step > 0 && (thin.is_solve || task.arguments.y.step > 0) ? thin.if_thin() : std::nullopt;
  return task;
}

// y = alpha op(A) x + beta y
VectorTask with_product(VectorTask task, Arguments& args) {
  set_alpha(task, args.scalar(alpha));
  task.scalars[1] = args.scalar(beta);
  read_x(task, args, task.arguments.cols);
  read_y(task, args, task.arguments.rows);
  task.y.read = args.scalar(beta) != 0.0;
  task.y.written = true;
  return with_vectors(task);
}

VectorTask read_gemv(Arguments& args, MatrixStorage storage) {
  return with_product(on_general(args, VectorKernel::multiply_vector, args[trans], storage), args);
}

VectorTask read_hemv(Arguments& args, MatrixStorage storage) {
  return with_product(on_square(args, VectorKernel::multiply_vector, Form::hermitian, kNoTranspose, storage), args);
}

// x = op(A) x. The kernel writes a second copy of x.
VectorTask read_trmv(Arguments& args, MatrixStorage storage) {
  VectorTask task = on_square(args, VectorKernel::multiply_vector, Form::triangular, args[trans], storage);
  set_alpha(task, 1);
  read_x(task, args, args[n]);
  task.y = {.memory = task.x.memory, .written = true};
  task.arguments.y = task.arguments.x;
  return with_vectors(task);
}

// x = inverse(op(A)) x
VectorTask read_trsv(Arguments& args, MatrixStorage storage) {
  VectorTask task = on_square(args, VectorKernel::solve_vector, Form::triangular, args[trans], storage);
  read_x(task, args, args[n]);
  task.x.written = true;
  return with_vectors(task);
}

// A += alpha x y^T, or alpha x y^H
VectorTask read_ger(Arguments& args, bool conjugates) {
  VectorTask task = on_general(args, VectorKernel::update_rank, kNoTranspose);
  set_alpha(task, args.scalar(alpha));
  read_x(task, args, args[m]);
  read_y(task, args, args[n]);
  task.a.written = true;
  task.arguments.with_y = 1;
  task.arguments.conjugate = conjugates;
  return task;
}

// A += alpha x x^H
VectorTask read_her(Arguments& args, MatrixStorage storage, const Parameter* factor) {
  VectorTask task = on_square(args, VectorKernel::update_rank, Form::hermitian, kNoTranspose, storage);
  set_alpha(task, args.scalar(*factor));
  read_x(task, args, args[n]);
  task.a.written = true;
  task.arguments.conjugate = 1;
  return task;
}

// A += alpha x y^H + conj(alpha) y x^H
VectorTask read_her2(Arguments& args, MatrixStorage storage) {
  VectorTask task = read_her(args, storage, &alpha);
  read_y(task, args, args[n]);
  task.arguments.with_y = 1;
  task.work *= 2;
  return task;
}

// B = alpha op(A)
VectorTask read_omatcopy(Arguments& args) {
  VectorTask task = on_general(args, VectorKernel::copy_matrix, args[copy_trans]);
  set_alpha(task, args.scalar(alpha));
  const HostMatrix target = args.matrix(b, ldb, task.arguments.rows, task.arguments.cols);
  task.y = {.memory = target.as_stored(), .written = true};
  if (target.transposed) {
    task.arguments.a.transposed = task.arguments.a.transposed == 0;
    std::swap(task.arguments.rows, task.arguments.cols);
  }
  return task;
}

VectorTask read_im2col(Arguments& args) {
  const Image image = read_image(args);
  VectorTask task{.kernel = VectorKernel::image_to_columns, .precision = args.precision()};
  task.a = {.memory = args.column(a, image.pixels()), .read = true};
  task.y = {.memory = args.column(b, image.column_elements()), .written = true};
  task.arguments.rows = image.column_elements();
  task.arguments.down = image.down;
  task.arguments.across = image.across;
  task.work = image.pixels() > 0 ? static_cast<double>(image.column_elements()) : 0;
  return task;
}

}  // namespace

const Descriptor gemv{job_for<read_gemv, kFullStorage>}, gbmv{job_for<read_gemv, kBandStorage>};
const Descriptor hemv{job_for<read_hemv, kFullStorage>}, hbmv{job_for<read_hemv, kBandStorage>},
    hpmv{job_for<read_hemv, kPackedStorage>};
const Descriptor trmv{job_for<read_trmv, kFullStorage>}, tbmv{job_for<read_trmv, kBandStorage>},
    tpmv{job_for<read_trmv, kPackedStorage>};
const Descriptor trsv{job_for<read_trsv, kFullStorage>}, tbsv{job_for<read_trsv, kBandStorage>},
    tpsv{job_for<read_trsv, kPackedStorage>};
const Descriptor geru{job_for<read_ger, false>}, gerc{job_for<read_ger, true>};
const Descriptor her{job_for<read_her, kFullStorage, &real_alpha>},
    hpr{job_for<read_her, kPackedStorage, &real_alpha>};
const Descriptor her2{job_for<read_her2, kFullStorage>}, hpr2{job_for<read_her2, kPackedStorage>};
const Descriptor omatcopy{job_for<read_omatcopy>}, im2col{job_for<read_im2col>};

}  // namespace blastoff::vectors
