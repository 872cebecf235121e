#include "steps/ldl.h"

#include "steps/triangular.h"

namespace blastoff {

void LdlFactors::plan(StepPlan& plan, Index order, Index sides) {
  blas_ = &plan.blas;
  kernels_ = plan.kernels<LdlKernels>();
  arrays_.links = words_at({}, 2 * order);
  arrays_.order = words_at({}, order);
  for (DeviceMatrix* words : {&arrays_.links, &arrays_.order}) plan.memory.add(words->origin, words->bytes());
  plan.add(arrays_.blocks, order, 2);
  plan.add(x_, order, sides);
}

void LdlFactors::unpack(Uploader& uploader, const DeviceMatrix& factors, const std::vector<PivotLink>& links,
                        DeviceAddress room) {
  form_ = factors.form;
  is_lower_ = factors.lower;
  l_ = gapless(room, factors.precision, factors.rows, factors.rows);
  uploader.push(arrays_.links, [links](const Block& block, const HostMatrix& staged) {
    for (Index word = block.rows.begin; word < block.rows.end(); ++word) {
      const PivotLink& link = links.data()[word / 2];
      as_words(staged)[word - block.rows.begin] = word % 2 == 0 ? link.mate : link.rival;
    }
  });
  blas_->wait_for_uploads(uploader);
  kernels_->unpack(blas_->next(), factors, l_, arrays_);
}

void LdlFactors::solve(const DeviceMatrix& b, const Substitute& substitute) {
  const DeviceMatrix x = x_.col_block({0, b.cols});
  // 1. X = inverse(L) P^T B
  kernels_->permute_rows(blas_->next(), b, x, arrays_, false);
  substitute(l_.unit_lower(), x);
  // 2. X = inverse(D) X
  kernels_->divide(blas_->next(), x, x, arrays_);
  // 3. B = P inverse(L^H) X
  substitute(for_adjoint(l_.unit_lower()).adjoint(), x);
  kernels_->permute_rows(blas_->next(), b, x, arrays_, true);
}

DeviceMatrix LdlFactors::invert(DeviceAddress spare) {
  // 1. X = inverse(L)
  trtri(*blas_, l_.unit_lower(), x_);
  // 2. Y = inverse(D) X
  const DeviceMatrix y = l_;
  kernels_->divide(blas_->next(), x_, y, arrays_);
  // 3. C = X^H Y
  const DeviceMatrix c = x_.copy_at(spare).with_form(form_, true);
  lauum(*blas_, for_adjoint(x_), y, c);
  // 4. inverse(A) = P C P^T
  const DeviceMatrix inverse = x_.with_form(form_, is_lower_);
  kernels_->permute_triangle(blas_->next(), c, inverse, arrays_);
  return inverse;
}

}  // namespace blastoff
