#pragma once

#include "core/signature.h"

namespace blastoff::qr {

using namespace parameter;

inline constexpr Parameter nb{"nb", Kind::integer};
inline constexpr Parameter t{"t", Kind::array}, ldt{"ldt", Kind::integer};
inline constexpr Parameter v{"v", Kind::array}, ldv{"ldv", Kind::integer};

namespace signature {

inline constexpr Signature geqrf{Level::lapack, {m, n, a, lda, tau, work, lwork, info}, m * n * n};
inline constexpr Signature ungqr{Level::lapack, {m, n, k, a, lda, tau, work, lwork, info}, 2 * m * n * k};
inline constexpr Signature unmqr{
    Level::lapack, {side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork, info}, 2 * m * n * k};
inline constexpr Signature gelqf{Level::lapack, geqrf.parameters, m * m * n};
inline constexpr Signature unglq = ungqr;
inline constexpr Signature unmlq = unmqr;
inline constexpr Signature geqrt{Level::lapack, {m, n, nb, a, lda, t, ldt, work, info}, m * n * n};
inline constexpr Signature gemqrt{
    Level::lapack, {side, trans, m, n, k, nb, v, ldv, t, ldt, c, ldc, work, info}, 2 * m * n * k};
inline constexpr Signature geqp3{
    Level::lapack, {m, n, a, lda, jpvt, tau, work, lwork, only_in_complex(rwork), info}, m * n * n};

}  // namespace signature

}  // namespace blastoff::qr
