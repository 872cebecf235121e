#pragma once

#include "core/signature.h"

namespace blastoff::condition {

using namespace parameter;

// The letters O and 1 both name the 1-norm.
inline constexpr Parameter norm{"norm", "o1i"};
inline constexpr Parameter anorm{"anorm", Kind::real_scalar}, rcond{"rcond", Kind::array};

// An estimate takes from 4 to 11 solves with one vector. Its work is counted as if it took this many.
inline constexpr double kUsualSolves = 5;

namespace signature {

inline constexpr Signature gecon{
    Level::lapack,
    {norm, n, a, lda, anorm, rcond, work, only_in_real(iwork), only_in_complex(rwork), info},
    kUsualSolves * n * n};
inline constexpr Signature pocon{
    Level::lapack,
    {uplo, n, a, lda, anorm, rcond, work, only_in_real(iwork), only_in_complex(rwork), info},
    kUsualSolves * n * n};
inline constexpr Signature trcon{
    Level::lapack,
    {norm, uplo, diag, n, a, lda, rcond, work, only_in_real(iwork), only_in_complex(rwork), info},
    kUsualSolves / 2 * n * n};
inline constexpr Signature sycon{
    Level::lapack, {uplo, n, a, lda, ipiv, anorm, rcond, work, only_in_real(iwork), info}, kUsualSolves * n * n};
inline constexpr Signature hecon = sycon;

}  // namespace signature

}  // namespace blastoff::condition
