#pragma once

#include <map>

#include "core/update.h"
#include "routines/level3/verify/tolerance.h"

namespace blastoff {

// Verifies blocks of a solution X by the residual A X - alpha B. Substitution keeps that small beside |A| |X|
// however ill-conditioned A is.
//
// The random vector goes along X's contiguous direction, in which chunks are long. That is y (A X) for a
// column-major B, and A (X y) for a transposed one.
class SolveCheck {
 public:
  SolveCheck(CopyPool& pool, const Solve& solve, const Arithmetic& arithmetic)
      : solve_(solve), arithmetic_(arithmetic), summer_(pool, arithmetic.least_magnitude(1)) {}

  // Throws WrongResult or UncheckableResult unless `x` is that block of the solution. The rows that are solved
  // before it must have passed and be in B, and its own must not.
  void require(const Block& block, const HostMatrix& x);

 private:
  Checksums weigh_rows(const Block& block, const HostMatrix& x, const Checksums& weights);
  Checksums weigh_columns(const Block& block, const HostMatrix& x, const Checksums& weights);
  Range rows_up_to(Range rows) const;
  bool has_groundless_overflow(const Block& block, const HostMatrix& x) const;

  Solve solve_;
  Arithmetic arithmetic_;
  Summer summer_;
  Range rows_of_a_;
  Checksums weighted_a_;                   // y A, for those rows.
  std::map<Index, Checksums> weighted_x_;  // X y, by first column, until the last row of those columns.
};

}  // namespace blastoff
