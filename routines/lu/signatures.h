#pragma once

#include "core/signature.h"

namespace blastoff::lu {

using namespace parameter;

namespace signature {

inline constexpr Signature getrf{Level::lapack, {m, n, a, lda, ipiv, info}, m * n * n};
inline constexpr Signature getrs{Level::lapack, {trans, n, nrhs, a, lda, ipiv, b, ldb, info}, n * n * nrhs};
inline constexpr Signature gesv{Level::lapack, {n, nrhs, a, lda, ipiv, b, ldb, info}, n * n * (n + nrhs)};
inline constexpr Signature getri{Level::lapack, {n, a, lda, ipiv, work, lwork, info}, n * n * n};

}  // namespace signature

}  // namespace blastoff::lu
