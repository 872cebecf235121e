#pragma once

#include "core/signature.h"

namespace blastoff::indefinite {

using namespace parameter;

namespace signature {

inline constexpr Signature sytrf{Level::lapack, {uplo, n, a, lda, ipiv, work, lwork, info}, 0.25 * n * n * n};
inline constexpr Signature sytrs{Level::lapack, {uplo, n, nrhs, a, lda, ipiv, b, ldb, info}, n * n * nrhs};
inline constexpr Signature sysv{
    Level::lapack, {uplo, n, nrhs, a, lda, ipiv, b, ldb, work, lwork, info}, 0.5 * n * n * (n + nrhs + nrhs)};
inline constexpr Signature sytri{Level::lapack, {uplo, n, a, lda, ipiv, work, info}, 0.5 * n * n * n};
inline constexpr Signature hetrf = sytrf;
inline constexpr Signature hetrs = sytrs;
inline constexpr Signature hesv = sysv;
inline constexpr Signature hetri = sytri;

}  // namespace signature

}  // namespace blastoff::indefinite
