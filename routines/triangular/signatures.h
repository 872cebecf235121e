#pragma once

#include "core/signature.h"

namespace blastoff::triangular {

using namespace parameter;

namespace signature {

inline constexpr Signature trtri{Level::lapack, {uplo, diag, n, a, lda, info}, 0.5 * n * n * n};
inline constexpr Signature trtrs{Level::lapack, {uplo, trans, diag, n, nrhs, a, lda, b, ldb, info}, n * n * nrhs};

}  // namespace signature

}  // namespace blastoff::triangular
