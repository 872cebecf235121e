#pragma once

#include <functional>
#include <vector>

#include "core/precision.h"

namespace blastoff::condition {

using Vector = std::vector<Scalar>;
// x = M x, or x = M^H x.
using Multiply = std::function<void(Vector& x, bool by_adjoint)>;

double one_norm(const Vector& x);

struct NormEstimate {
  double norm = 0;
  Vector product;  // The M x that gave it.
};

// A lower bound on the 1-norm of a square M, by the method of Hager and Higham. It makes the same products as
// LAPACK's lacn2, and so gives the same estimate.
NormEstimate estimate_one_norm(Precision precision, Index order, const Multiply& multiply);

}  // namespace blastoff::condition
