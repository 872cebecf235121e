#pragma once

#include "steps/divide_and_conquer/merge.h"
#include "steps/divide_and_conquer/two_diagonals.h"

namespace blastoff {

// Checks estimates of all the values of a matrix by Sturm counts, and finds by bisection the values that are out by
// more than a few roundings in `precision`. Eigenvalues ascend and singular values descend.
//
// Divide and conquer promises only errors that are small beside the largest value. A Sturm count is exact for a
// matrix whose elements each differ in their last bits, so small values come out as well as they are defined.
std::vector<double> refine_values(const TwoDiagonals& matrix, std::vector<double> estimates, Precision precision,
                                  const ShareOut& share_out);

}  // namespace blastoff
