#include "steps/schur_vectors.h"

namespace blastoff {

void SchurVectors::plan(StepPlan& plan, Index order, bool has_left) {
  blas_ = &plan.blas;
  kernels_ = plan.kernels<EigenvectorKernels>();
  reversal_.plan(plan, order, order);
  plan.add(reversed_, has_left ? order : 0, order);
  plan.memory.add(norms_, real_part(plan.precision), order, 1);
}

void SchurVectors::right(const Problem& problem, const DeviceMatrix& to, const DeviceMatrix& spare) {
  back_substitute(problem.form, [&](Index row) { return problem.values.data()[row].imag() < 0; }, spare);
  blas_->multiply(problem.basis, spare, to, Accumulate::no);
  kernels_->normalize(blas_->next(), problem.form, problem.exponents, 1, to.origin, norms_.origin);
}

// They are the right vectors of T^H, which is a Schur form once its rows and columns are reversed. Reversing a
// pair's two columns conjugates the vector and multiplies it by i, so it belongs to the first of the pair again.
void SchurVectors::left(Uploader& uploader, const Problem& problem, const DeviceMatrix& to,
                        const DeviceMatrix& spare) {
  const Index order = to.rows;
  const Permutation backwards = reversal(order);
  reversal_.set_order(uploader, backwards, backwards);
  reversal_.copy(problem.form.adjoint(), reversed_);
  back_substitute(reversed_, [&](Index row) { return problem.values.data()[order - 1 - row].imag() > 0; }, spare);
  reversal_.copy(spare, reversed_);
  blas_->multiply(problem.basis, reversed_, to, Accumulate::no);
  kernels_->normalize(blas_->next(), problem.form, problem.exponents, -1, to.origin, norms_.origin);
}

// All the vectors go up together, a few rows at a time, so nearly all of the arithmetic is in products.
void SchurVectors::back_substitute(const DeviceMatrix& form, const std::function<bool(Index)>& is_second_of_pair,
                                   const DeviceMatrix& x) {
  blas_->clear(x);
  for (Index end = x.rows; end > 0;) {
    Index top = std::max<Index>(0, end - EigenvectorKernels::kMostRows);
    if (!is_complex(x.precision) && is_second_of_pair(top)) --top;
    const Range rows = Range::between(top, end);
    const Range above{0, top};
    const Range cols = Range::between(top, x.cols);
    kernels_->solve_rows(blas_->next(), form, rows, x.origin);
    // X1 -= T12 X2
    blas_->multiply(form.block({above, rows}), x.block({rows, cols}), x.block({above, cols}), Accumulate::subtract);
    end = top;
  }
}

}  // namespace blastoff
