// R's versions of LINPACK's QR, which `lm`, `glm` and `qr` call.
#pragma once

#include "core/signature.h"

namespace blastoff::linpack {

using namespace parameter;

inline constexpr Parameter p{"p", Kind::size}, ny{"ny", Kind::size}, ldx{"ldx", Kind::integer};
inline constexpr Parameter x{"x", Kind::array}, y{"y", Kind::array}, tol{"tol", Kind::array};
inline constexpr Parameter rsd{"rsd", Kind::array}, qty{"qty", Kind::array}, qraux{"qraux", Kind::array};
inline constexpr Parameter found_rank{"k", Kind::status};
// Other libraries have a dqrls with more arguments, and a forwarded call must keep them.
inline constexpr Parameter extra1{"extra1", Kind::hidden_length}, extra2{"extra2", Kind::hidden_length},
    extra3{"extra3", Kind::hidden_length};

namespace signature {

inline constexpr Signature qrdc2{Level::lapack, {x, ldx, n, p, tol, found_rank, qraux, jpvt, work}, n * p * p};
inline constexpr Signature qrls{
    Level::lapack,
    {x, n, p, y, ny, tol, b, rsd, qty, found_rank, jpvt, qraux, work, extra1, extra2, extra3},
    2 * n * p * (p + ny + ny)};

}  // namespace signature

}  // namespace blastoff::linpack
