#include "routines/level3/verify/product_check.h"

namespace blastoff {
namespace {

// These bound the memory, whatever the shape: 24 MiB of sums are kept.
constexpr Index kSlabDepth = Index{1} << 16;
constexpr Index kMostKeptSums = Index{1} << 20;
// The map's own memory for an entry, in sums. It counts when the product is shallow.
constexpr Index kEntryCost = 8;

}  // namespace

void ProductCheck::require(const Block& block, const HostMatrix& result) {
  const Checksums weights = random_weights(block.rows);
  const Index depth = terms_.front().a.cols;
  Checksums expected(static_cast<std::size_t>(block.cols.size));
  for (std::size_t number = 0; number < terms_.size(); ++number) {
    const Term& term = terms_[number];
    Checksums sums(expected.size());
    for (const Range slab : split(depth, kSlabDepth)) {
      summer_.add(weighted_a(number, {block.rows, slab}, weights), term.b.block({slab, block.cols}), sums);
    }
    for (std::size_t col = 0; col < sums.size(); ++col) {
      expected[col] += {term.alpha * sums[col].value, magnitude(term.alpha) * sums[col].size};
    }
  }

  const Tolerance tolerance(arithmetic_, block.rows.size, depth * std::ssize(terms_), terms_.front().alpha);
  const Checksums got = summer_.times(weights, result);
  for (std::size_t col = 0; col < got.size(); ++col) {
    if (!tolerance.can_judge(expected[col].size)) throw UncheckableResult();
    if (!tolerance.allows(got[col].value - expected[col].value, expected[col].size)) throw WrongResult();
  }
}

const Checksums& ProductCheck::weighted_a(std::size_t term, const Block& part, const Checksums& weights) {
  const std::array key{static_cast<Index>(term), part.rows.begin, part.rows.size, part.cols.begin};
  if (const auto kept = weighted_a_.find(key); kept != weighted_a_.end()) return kept->second;
  if (kept_sums_ > kMostKeptSums) {
    weighted_a_.clear();
    kept_sums_ = 0;
  }
  kept_sums_ += part.cols.size + kEntryCost;
  const Checksums& sums = weighted_a_[key] = summer_.times(weights, terms_[term].a.block(part));

  // A factor is applied to A before the product, and may overflow there even if B is small.
  const Scalar factor = terms_[term].alpha;
  const auto is_in_range = [&](const Checksum& sum) {
    return arithmetic_.is_in_range(magnitude(factor) * sum.size);
  };
  if (factor != 1.0 && !std::ranges::all_of(sums, is_in_range)) throw UncheckableResult();
  return sums;
}

}  // namespace blastoff
