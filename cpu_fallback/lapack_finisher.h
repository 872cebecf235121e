#pragma once

#include "core/engine_api.h"
#include "core/factorization.h"

namespace blastoff {

// Finishes a factorization that a device has partly written over its input. It uses the caller's LAPACK, GEMM and
// workspace, so it cannot fail.
class LapackFinisher {
 public:
  // `routine` is the one that was called.
  LapackFinisher(const CpuFunction& routine, const CpuFunction& gemm, const Factorization& task);

  // Whether the library has every routine that finishing takes.
  bool is_possible() const { return is_possible_; }
  void finish() const;

 private:
  CpuFunction require(const CpuFunction& routine, Operation operation);
  Call call_on(Operation operation, const HostMatrix& matrix) const;
  Index run(const CpuFunction& function, Call call) const;

  Index finish_lu() const;
  Index finish_cholesky() const;
  Index finish_qr() const;
  void apply_q(Index reflectors, Index op, const HostMatrix& matrix) const;
  void solve(const HostMatrix& sides) const;
  void finish_lu_inverse(Range rest) const;

  const Factorization& task_;
  CpuFunction gemm_;
  Operation on_a_{};  // What does the unwritten part of A.
  CpuFunction on_a_function_;
  CpuFunction unmqr_;
  bool is_possible_ = true;
};

// Leaves the optimal size of each workspace in its first element, as LAPACK does after every call.
void report_optimal_workspace(const CpuFunction& routine, Call call);

}  // namespace blastoff
