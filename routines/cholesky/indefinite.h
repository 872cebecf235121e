#pragma once

#include <array>
#include <cmath>

#include "core/matrix.h"

namespace blastoff::cholesky {

inline constexpr const char* kIndefinite = "the matrix is not positive definite";

// Programs test a matrix by trying to factor it, and an indefinite matrix mostly fails in its first few columns.
// Returns kIndefinite or null.
inline const char* fails_at_once(const HostMatrix& triangle) {
  const HostMatrix lower = triangle.as_lower();
  constexpr std::size_t kColumns = 12;
  if (lower.rows < Index{kColumns}) return nullptr;
  std::array<std::array<Scalar, kColumns>, kColumns> l{};
  for (std::size_t j = 0; j < kColumns; ++j) {
    for (std::size_t i = j; i < kColumns; ++i) {
      // L(i, j) = (A(i, j) - L(i, :j) L(j, :j)^H) / L(j, j)
      Scalar rest = load_scalar(lower.precision, lower.at(static_cast<Index>(i), static_cast<Index>(j)));
      for (std::size_t k = 0; k < j; ++k) rest -= l[i][k] * std::conj(l[j][k]);
      if (i == j && rest.real() <= 0) return kIndefinite;
      l[i][j] = i == j ? std::sqrt(rest.real()) : rest / l[j][j].real();
    }
  }
  return nullptr;
}

}  // namespace blastoff::cholesky
