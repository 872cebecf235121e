#pragma once

#include "host/copy_pool.h"
#include "steps/rearrangement.h"

namespace blastoff::nonsymmetric {

// What LAPACK's gebal would do to a square A: B = inverse(D) P^T A P D. A itself is only read.
class Balancing {
 public:
  explicit Balancing(const HostMatrix& matrix);

  // Chooses P, so that B is triangular outside `active`.
  void isolate_eigenvalues();
  // Chooses D, so that each active row of B has about the norm of its column. Throws Declined if D is out of range.
  void equalize_norms(CopyPool& pool);

  Range active() const { return active_; }
  // For each row and column of B, the one of A.
  const Permutation& order() const { return order_; }
  // D's elements are 2 to these powers.
  const std::vector<std::int32_t>& exponents() const { return exponents_; }
  // An element of gebal's `scale`: D's where B is active, and elsewhere the row that was exchanged with this one.
  double lapacks_scale(Index place) const;
  double one_norm(CopyPool& pool) const;

 private:
  bool is_isolated(const HostMatrix& view, Index place, std::vector<Index>& witnesses) const;
  void exchange(Index place, Index end_place);
  double norm_of_line(Index place, bool is_row) const;
  int better_exponent(Index place) const;

  HostMatrix a_;
  Range active_;
  Permutation order_;
  std::vector<bool> is_active_;  // By A's rows.
  Permutation exchanged_with_;
  std::vector<std::int32_t> exponents_;
  std::vector<double> scales_;
};

}  // namespace blastoff::nonsymmetric
