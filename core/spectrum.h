// LAPACK's Hermitian eigenproblems and singular value decompositions.
#pragma once

#include <limits>

#include "core/operands.h"

namespace blastoff {

// The eigenvalues that are wanted: those with these places in ascending order, that are in (above, up_to].
struct Subset {
  Range places{};
  double above = -std::numeric_limits<double>::infinity();
  double up_to = std::numeric_limits<double>::infinity();
  bool is_by_value = false;
};

// A = left * values * right^H. A wide matrix is taken as its adjoint, with the two sides exchanged.
struct Spectrum {
  Operation operation{};
  HostMatrix a;  // Hermitian for an eigenproblem, whose vectors are `left`.
  HostMatrix values{};
  // These have no columns if they are not wanted. Each is column-major or the adjoint of that, and may overlay A.
  HostMatrix left{};
  HostMatrix right{};
  Subset subset{};
  HostMatrix workspace{};  // One column.
  Integers info{};
  Integers found{};    // How many eigenvalues, if the routine says.
  Integers support{};  // Of each eigenvector, if the routine says.

  Precision precision() const { return a.precision; }
  bool is_svd() const { return !a.is_structured(); }
  bool has_vectors() const { return left.cols > 0 || right.cols > 0; }
  bool overwrites_a() const {
    return (left.cols > 0 && left.origin == a.origin) || (right.cols > 0 && right.origin == a.origin);
  }
};

// The flags must be valid.
Spectrum to_spectrum(Operands& operands);
double work_of(const Spectrum& task);

}  // namespace blastoff
