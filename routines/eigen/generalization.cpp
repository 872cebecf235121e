#include "routines/eigen/generalization.h"

#include "routines/cholesky/indefinite.h"
#include "routines/lapack/linear.h"
#include "steps/cholesky.h"

namespace blastoff::eigen {

Pencil read_pencil(Arguments& args) {
  const Index type = args.at_least(itype, 1);
  args.require(type <= static_cast<Index>(Pencil::bax_is_lambda_x), itype);
  return static_cast<Pencil>(type);
}

HostMatrix read_definite(Arguments& args) {
  return args.with_form(args.matrix(b, ldb, args[n], args[n]), Form::triangular);
}

// The factorization, the standard form, and the vectors.
Workload Generalization::added_to(Workload standard, Index vector_count) const {
  const HostMatrix& factor = b_.host;
  const double added = elimination_work(factor, factor.rows) / 2 + substitution_work(factor.rows, factor) +
                       substitution_work(factor.rows, factor.col_block({0, vector_count}));
  standard.real_work += in_reals(added, factor.precision);
  standard.b_bytes = stored_bytes(factor);
  standard.c_bytes += 2 * standard.b_bytes;
  standard.lapack.steps += standard.depth;
  return standard;
}

const char* Generalization::ends_early() const { return cholesky::fails_at_once(b_.host); }

void Generalization::plan(StepPlan& plan) {
  b_.plan(plan.memory);
  cholesky_ = plan.kernels<CholeskyKernel>();
  standard_form_.plan(plan, pencil_, b_.host.rows);
}

DeviceMatrix Generalization::reduce(Run& run, const DeviceMatrix& matrix) {
  const DeviceMatrix factor = run.acquire(b_);
  potrf(run.blas, *cholesky_, factor.as_lower(), {});
  const DeviceMatrix reduced = standard_form_.reduce(matrix, factor);
  saved_.overwrite(run, b_.host, factor);
  return reduced;
}

void Generalization::require_definite() const {
  if (BadPivot([](Scalar pivot) { return !(pivot.real() > 0); }).info_for(b_.host) != 0)
    throw Declined(cholesky::kIndefinite);
}

void Generalization::fill_trial() const { fill_near_identity(b_.host); }

}  // namespace blastoff::eigen
