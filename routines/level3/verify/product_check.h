#pragma once

#include <map>

#include "core/update.h"
#include "routines/level3/verify/tolerance.h"

namespace blastoff {

// Verifies blocks of T = the sum of the terms, by comparing y T with (y A) B for a random row vector y. Chunks are
// tall and thin, and those with the same rows share y A, so the whole takes a few passes over the operands.
class ProductCheck {
 public:
  // The terms have the same depth, and their factors the same magnitude.
  ProductCheck(CopyPool& pool, std::vector<Term> terms, const Arithmetic& arithmetic)
      : terms_(std::move(terms)),
        arithmetic_(arithmetic),
        summer_(pool, arithmetic.least_magnitude(terms_.front().alpha)) {}

  // Throws WrongResult or UncheckableResult unless `result` is that block of T. In place, the inputs of the block
  // must still be there.
  void require(const Block& block, const HostMatrix& result);

 private:
  const Checksums& weighted_a(std::size_t term, const Block& part, const Checksums& weights);

  std::vector<Term> terms_;
  Arithmetic arithmetic_;
  Summer summer_;
  std::map<std::array<Index, 4>, Checksums> weighted_a_;
  Index kept_sums_ = 0;
};

}  // namespace blastoff
