#include "core/spectrum.h"

namespace blastoff {
namespace {

using enum Parameter;

void require_workspaces(Operands& operands, Index elements, Index reals = 0, Index integers = 0) {
  const Call& call = operands.call();
  for (const auto& [size, least] : {std::pair{lwork, elements}, {lrwork, reals}, {liwork, integers}}) {
    if (call.has(size)) operands.require(call[size] >= std::max<Index>(1, least), size);
  }
}

void require_eigen_workspaces(Operands& operands, Index order, bool vectors) {
  const Index square = order * order;
  const Operation operation = operands.call().operation();
  if (operation == Operation::syev) return require_workspaces(operands, 3 * order - 1);
  if (operation == Operation::heev) return require_workspaces(operands, 2 * order - 1);
  if (operation == Operation::syevr) return require_workspaces(operands, 26 * order, 0, 10 * order);
  if (operation == Operation::heevr) return require_workspaces(operands, 2 * order, 24 * order, 10 * order);
  if (order <= 1) return require_workspaces(operands, 1);
  const Index integers = vectors ? 3 + 5 * order : 1;
  if (operation == Operation::syevd)
    return require_workspaces(operands, vectors ? 1 + 6 * order + 2 * square : 2 * order + 1, 0, integers);
  if (vectors) return require_workspaces(operands, 2 * order + square, 1 + 5 * order + 2 * square, integers);
  require_workspaces(operands, order + 1, order);
}

Subset subset_of(Operands& operands) {
  const Call& call = operands.call();
  Subset wanted{{0, call[n]}};
  const char kind = call.has(subset) && call[n] > 0 ? call.letter(subset) : 'a';
  if (kind == 'a') return wanted;
  operands.require(call.address(kind == 'v' ? vl : il) != nullptr, subset);  // A trial has no bounds.
  if (operands.bad_argument()) return wanted;
  if (kind == 'v') {
    const auto bound = [&](Parameter which) {
      return load_scalar(real_part(call.precision()), call.address(which)).real();
    };
    operands.require(bound(vl) < bound(vu), vu);
    return {wanted.places, bound(vl), bound(vu), true};
  }
  const Index first = operands.integers(il)[0];
  const Index last = operands.integers(iu)[0];
  operands.require(first >= 1 && first <= last && last <= call[n], iu);
  return operands.bad_argument() ? wanted : Subset{Range::between(first - 1, last)};
}

Spectrum eigenproblem(Operands& operands) {
  const Call& call = operands.call();
  const HostMatrix whole = operands.matrix(a, lda, kNoTranspose, call[n], call[n]);
  Spectrum task{call.operation(), operands.with_form(whole, Form::hermitian)};
  const bool vectors = call.letter(jobz) == 'v';
  task.subset = subset_of(operands);
  if (call.has(b)) {
    task.left = operands.matrix(b, ldb, kNoTranspose, vectors ? call[n] : 0, vectors ? task.subset.places.size : 0);
    task.found = operands.integers(found);
    task.support = operands.integers(isuppz);
  } else if (vectors) {
    task.left = whole;
  }
  require_eigen_workspaces(operands, call[n], vectors);
  return task;
}

Spectrum singular_value_problem(Operands& operands) {
  const Call& call = operands.call();
  const Index order = std::min(call[m], call[n]);
  const bool is_wide = call[m] < call[n];
  char left_job = call.letter(jobu);
  char right_job = call.has(jobvt) ? call.letter(jobvt) : left_job;
  // gesdd overwrites A with the longer vectors.
  if (!call.has(jobvt) && left_job == 'o') (is_wide ? left_job : right_job) = 'a';
  operands.require(left_job != 'o' || right_job != 'o', jobvt);

  const auto vectors = [&](char job, Parameter array, Parameter ld, Index op, Index length) {
    const Index wanted = job == 'a' ? length : job == 's' ? order : 0;
    const HostMatrix own = operands.matrix(array, ld, op, wanted > 0 ? length : 0, wanted);
    return job == 'o' ? operands.view(a, call[lda], op, length, order) : own;
  };
  Spectrum task{call.operation(), operands.matrix(a, lda, kNoTranspose, call[m], call[n])};
  task.left = vectors(left_job, b, ldb, kNoTranspose, call[m]);
  task.right = vectors(right_job, c, ldc, kConjugateTranspose, call[n]);
  task.subset = {{0, order}};
  if (is_wide) {
    task.a = task.a.adjoint();
    std::swap(task.left, task.right);
  }
  // The least that any of LAPACK's paths takes.
  const bool takes_squares = call.operation() == Operation::gesdd && left_job != 'n';
  require_workspaces(operands, order * (is_complex(call.precision()) ? 3 : 5 + (takes_squares ? 3 * order : 0)));
  return task;
}

}  // namespace

Spectrum to_spectrum(Operands& operands) {
  Spectrum task = operands.call().has(m) ? singular_value_problem(operands) : eigenproblem(operands);
  task.values = operands.column(x, task.a.cols);
  task.values.precision = real_part(task.precision());
  task.workspace = operands.column(work_array, operands.call()[lwork]);
  task.info = operands.integers(info);
  return task;
}

double work_of(const Spectrum& task) {
  const auto rows = static_cast<double>(task.a.rows);
  const auto order = static_cast<double>(task.a.cols);
  const double cube = order * order * order;
  double work = (task.is_svd() ? 4 : 2) * cube / 3;
  for (const Index vectors : {task.left.cols, task.right.cols}) {
    if (vectors > 0) work += 2 * cube / 3 + order * order * std::min(order, static_cast<double>(vectors));
  }
  if (rows == order) return work;
  return work + rows * order * order - cube / 3 + static_cast<double>(task.left.cols) * order * (2 * rows - order);
}

}  // namespace blastoff
