// Aggressive early deflation, of Braman, Byers and Mathias. In the basis of its Schur vectors, a window at the end
// of a Hessenberg matrix has a spike on its left. An eigenvalue whose element of the spike is negligible has
// converged.
#pragma once

#include "core/matrix.h"
#include "steps/schur/shifts.h"

namespace blastoff {

inline constexpr const char* kNoConvergence = "the QR iteration did not converge";

struct Deflation {
  Index count = 0;                // The window's last rows that are now in Schur form.
  std::vector<ShiftPair> shifts;  // The other eigenvalues, the smallest first.
};

// `subdiagonal` is the element on the left of the window's first row. Unless nothing deflates, `result` gets the
// new column on the left, the new window and the new basis, side by side. Throws Declined without convergence.
Deflation deflate_early(const HostMatrix& window, Scalar subdiagonal, const HostMatrix& result);

}  // namespace blastoff
