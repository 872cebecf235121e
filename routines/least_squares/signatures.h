#pragma once

#include "routines/svd/signatures.h"

namespace blastoff::least_squares {

using namespace parameter;

namespace signature {

inline constexpr Signature gels{
    Level::lapack, {trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info}, m * n * (n + nrhs + nrhs)};
inline constexpr Signature gelsy{
    Level::lapack,
    {m, n, nrhs, a, lda, b, ldb, jpvt, rcond, rank, work, lwork, only_in_complex(rwork), info},
    gels.work_bound};
inline constexpr Signature gelss{
    Level::lapack,
    {m, n, nrhs, a, lda, b, ldb, svd::s, rcond, rank, work, lwork, only_in_complex(rwork), info},
    3 * m * n * (m + n + nrhs)};
inline constexpr Signature gelsd{
    Level::lapack,
    {m, n, nrhs, a, lda, b, ldb, svd::s, rcond, rank, work, lwork, only_in_complex(rwork), iwork, info},
    gelss.work_bound};

}  // namespace signature

}  // namespace blastoff::least_squares
