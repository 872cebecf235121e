#pragma once

#include "core/signature.h"

namespace blastoff::cholesky {

using namespace parameter;

namespace signature {

inline constexpr Signature potrf{Level::lapack, {uplo, n, a, lda, info}, 0.5 * n * n * n};
inline constexpr Signature potrs{Level::lapack, {uplo, n, nrhs, a, lda, b, ldb, info}, n * n * nrhs};
inline constexpr Signature posv{
    Level::lapack, {uplo, n, nrhs, a, lda, b, ldb, info}, 0.5 * n * n * (n + nrhs + nrhs)};
inline constexpr Signature potri = potrf;
inline constexpr Signature lauum = potrf;

}  // namespace signature

}  // namespace blastoff::cholesky
