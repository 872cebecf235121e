// What the drivers that reduce a matrix to two diagonals have in common.
#pragma once

#include "routines/lapack/driver.h"
#include "routines/lapack/ordering.h"
#include "routines/lapack/saved_input.h"

namespace blastoff {

// For a Hermitian A, or a general A that is not wide. Vectors that are not wanted have no columns.
Workload spectral_workload(const HostMatrix& a, const HostMatrix& left = {}, const HostMatrix& right = {});

// Scales A by a power of two and reorders it, so that a reduction keeps its small values.
class Conditioning {
 public:
  void plan(StepPlan& plan, const HostMatrix& a) { rearrangement_.plan(plan, a.rows, a.cols); }
  // Both throw Declined if A is not finite. The first also does if A is too badly scaled, except in mode gpu.
  void choose(const HostMatrix& a, CopyPool& pool, bool has_vectors, Route mode);
  void choose_scale(const HostMatrix& a, CopyPool& pool, Ordering ordering);

  // Acquires A into `room`, and leaves it conditioned in `to`.
  void apply(Run& run, const HostMatrix& a, DeviceAddress room, const DeviceMatrix& to);
  // The same, for an A that is on the device already.
  void apply(Run& run, const DeviceMatrix& a, const DeviceMatrix& to);
  const Ordering& ordering() const { return ordering_; }
  // A value of the conditioned matrix, as the caller will see it.
  double unscaled(double value) const;
  // A was divided by 2 to this power.
  int exponent() const { return exponent_; }
  double largest() const { return largest_; }

 private:
  LineSizes measure(const HostMatrix& a, CopyPool& pool);

  Precision precision_{};
  double largest_ = 0;  // The size of A's largest element.
  int exponent_ = 0;
  Ordering ordering_;
  Rearrangement rearrangement_;
};

// Eigenvectors, or the singular vectors of one side. The caller's view is column-major or the adjoint of that.
class VectorOutput {
 public:
  explicit VectorOutput(const HostMatrix& matrix = {}) : host_(matrix) {}

  const HostMatrix& host() const { return host_; }
  // Until `start_from`, its buffer may hold anything else of `least_bytes`.
  void plan(StepPlan& plan, Index least_bytes = 0);
  DeviceAddress buffer() const { return buffer_; }

  // Returns that many vectors on the device: those of the real `core`, and beyond it those of the identity.
  DeviceMatrix start_from(Run& run, const DeviceMatrix& core, Index count);
  // Returns them as the caller stores them. `order` is how A's rows or columns were rearranged, and `spare` has
  // room for the vectors.
  DeviceMatrix restore(Run& run, const DeviceMatrix& vectors, const Permutation& order, DeviceAddress spare);
  void download(Run& run, const DeviceMatrix& restored) const;

 private:
  HostMatrix host_;
  DeviceAddress buffer_;
  Rearrangement plain_copy_;
  Rearrangement restoration_;
};

}  // namespace blastoff
