#pragma once

#include <array>
#include <memory>

#include "steps/divide_and_conquer/merge.h"
#include "steps/divide_and_conquer/two_diagonals.h"

namespace blastoff {

// Divide and conquer, all but its matrix products. A merge needs only the first and last rows of its halves'
// vectors, so the values take quadratic time and linear memory for each level. A node's vectors are V =
// diag(V_first, V_second) * V_merge.
//
// A bidiagonal matrix gets one more column, of zeros. Its vectors are the leading square of the root's vectors.
class MergeTree {
 public:
  MergeTree(const TwoDiagonals& matrix, const ShareOut& share_out);

  const std::vector<double>& values() const { return values_; }
  Range columns() const { return columns_; }
  // Only a node of more than one column has halves and a merge.
  const MergeTree& first() const { return *halves_[0]; }
  const MergeTree& second() const { return *halves_[1]; }
  const Merge& merge() const { return merge_; }

  // The node's vectors, column-major. Multiplying them out takes cubic time.
  std::vector<double> vectors(Side side) const;

 private:
  explicit MergeTree(Range columns);
  void collect_subtrees(std::vector<MergeTree*>& found);
  void solve(const TwoDiagonals& matrix, const ShareOut& share_out);
  void orient_first_vectors(const TwoDiagonals& matrix);

  Range columns_;
  std::array<std::unique_ptr<MergeTree>, 2> halves_;
  Merge merge_;
  std::vector<double> values_;  // Empty until the node is solved.
  std::vector<double> first_row_;
  std::vector<double> last_row_;
};

}  // namespace blastoff
