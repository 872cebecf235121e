#pragma once

#include <optional>

#include "core/call.h"
#include "core/matrix.h"

namespace blastoff {

// C = alpha * A * B + beta * C. C is never transposed or conjugated, and is not read when beta is zero.
struct Update {
  Scalar alpha;
  HostMatrix a;
  HostMatrix b;
  Scalar beta;
  HostMatrix c;

  Precision precision() const { return c.precision; }
  Index depth() const { return a.cols; }
  bool has_product() const { return c.rows > 0 && c.cols > 0 && depth() > 0 && alpha != 0.0; }
  double work() const;

  // The update that gives one block of C.
  Update restricted_to(const Block& part) const {
    return {alpha, a.row_block(part.rows), b.col_block(part.cols), beta, c.block(part)};
  }
};

// Empty if reference BLAS would reject the arguments.
std::optional<Update> to_update(const Call& call);

}  // namespace blastoff
