#pragma once

#include "gpu_kernels/schur/eigenvector_kernels.h"
#include "steps/rearrangement.h"

namespace blastoff {

// The eigenvectors of Z T Z^H, in geev's layout, where T is a Schur form.
class SchurVectors {
 public:
  void plan(StepPlan& plan, Index order, bool has_left);

  struct Problem {
    DeviceMatrix form;
    DeviceMatrix basis;
    const std::vector<Scalar>& values;
    DeviceAddress exponents;  // Of the balancing that the vectors are to undo.
  };
  // `to` and `spare` are gapless squares. Each vector gets a norm of 1.
  void right(const Problem& problem, const DeviceMatrix& to, const DeviceMatrix& spare);
  // Once at most.
  void left(Uploader& uploader, const Problem& problem, const DeviceMatrix& to, const DeviceMatrix& spare);
  // The vectors are right if these are positive and finite.
  const DeviceMatrix& norms() const { return norms_; }

 private:
  void back_substitute(const DeviceMatrix& form, const std::function<bool(Index)>& is_second_of_pair,
                       const DeviceMatrix& x);

  DeviceBlas* blas_ = nullptr;
  EigenvectorKernels* kernels_ = nullptr;
  Rearrangement reversal_;
  DeviceMatrix reversed_;
  DeviceMatrix norms_;
};

}  // namespace blastoff
