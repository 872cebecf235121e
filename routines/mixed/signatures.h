#pragma once

#include "routines/cholesky/signatures.h"
#include "routines/lu/signatures.h"

namespace blastoff::mixed {

using namespace parameter;

inline constexpr Parameter x{"x", Kind::array}, ldx{"ldx", Kind::integer};
inline constexpr Parameter swork{"swork", Kind::workspace}, iter{"iter", Kind::status};

namespace signature {

inline constexpr Signature zcgesv{
    Level::lapack,
    {n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, swork, only_in_complex(rwork), iter, info},
    lu::signature::gesv.work_bound};
inline constexpr Signature zcposv{
    Level::lapack,
    {uplo, n, nrhs, a, lda, b, ldb, x, ldx, work, swork, only_in_complex(rwork), iter, info},
    cholesky::signature::posv.work_bound};

}  // namespace signature

}  // namespace blastoff::mixed
