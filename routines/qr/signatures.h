#pragma once

#include "core/signature.h"

namespace blastoff::qr {

using namespace parameter;

namespace signature {

inline constexpr Signature geqrf{Level::lapack, {m, n, a, lda, tau, work, lwork, info}, m* n* n};
inline constexpr Signature ungqr{Level::lapack, {m, n, k, a, lda, tau, work, lwork, info}, 2 * m* n* k};
inline constexpr Signature unmqr{
    Level::lapack, {side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork, info}, 2 * m* n* k};
inline constexpr Signature gels{
    Level::lapack, {trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info}, m* n*(n + nrhs + nrhs)};

}  // namespace signature

}  // namespace blastoff::qr
