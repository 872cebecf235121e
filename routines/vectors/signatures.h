#pragma once

#include "core/signature.h"

namespace blastoff::vectors {

using namespace parameter;

inline constexpr Parameter x{"x", Kind::array}, y{"y", Kind::array}, incx{"incx", Kind::step},
    incy{"incy", Kind::step};
inline constexpr Parameter result{"result", Kind::array}, param{"param", Kind::array};
inline constexpr Parameter cosine{"c", Kind::real_scalar}, sine{"s", Kind::real_scalar};
inline constexpr Parameter kl{"kl", Kind::size}, ku{"ku", Kind::size};
// omatcopy can also conjugate without transposing.
inline constexpr Parameter copy_trans{"trans", "ntcr", kNoTranspose};
inline constexpr Parameter channels{"channels", Kind::size}, height{"height", Kind::size},
    width{"width", Kind::size};
inline constexpr Parameter kernel_h{"kernel_h", Kind::size}, kernel_w{"kernel_w", Kind::size};
inline constexpr Parameter pad_h{"pad_h", Kind::integer}, pad_w{"pad_w", Kind::integer};
inline constexpr Parameter stride_h{"stride_h", Kind::step}, stride_w{"stride_w", Kind::step};
inline constexpr Parameter dilation_h{"dilation_h", Kind::step}, dilation_w{"dilation_w", Kind::step};

namespace signature {

inline constexpr Signature rotg{Level::scalar, {a, b, c, x}};
inline constexpr Signature rotmg{Level::scalar, {a, b, x, alpha, param}};
inline constexpr Signature cabs1{Level::scalar, {x}, {}, Returns::real, BuiltIn::if_missing};

inline constexpr Signature rot{Level::one, {n, x, incx, y, incy, cosine, sine}, 1 * n};
inline constexpr Signature rotm{Level::one, {n, x, incx, y, incy, param}, 1 * n};
inline constexpr Signature swap{Level::one, {n, x, incx, y, incy}, 1 * n};
inline constexpr Signature copy = swap;
inline constexpr Signature scal{Level::one, {n, alpha, x, incx}, 1 * n};
inline constexpr Signature real_scal{Level::one, {n, real_alpha, x, incx}, 1 * n};
inline constexpr Signature axpy{Level::one, {n, alpha, x, incx, y, incy}, 1 * n};
inline constexpr Signature dot{Level::one, {n, x, incx, y, incy}, 1 * n, Returns::real};
inline constexpr Signature dotu{Level::one, {n, x, incx, y, incy, result}, 1 * n};
inline constexpr Signature dotc = dotu;
inline constexpr Signature sdsdot{Level::one, {n, alpha, x, incx, y, incy}, 1 * n, Returns::real};
inline constexpr Signature dsdot{Level::one, {n, x, incx, y, incy}, 1 * n, Returns::double_real};
inline constexpr Signature nrm2{Level::one, {n, x, incx}, 1 * n, Returns::real};
inline constexpr Signature asum = nrm2;
// On x86-64, OpenBLAS 0.3.21 gets its complex sums wrong and 0.3.26 its ssum.
inline constexpr Signature sum{Level::one, {n, x, incx}, 1 * n, Returns::real, BuiltIn::always};
inline constexpr Signature iamax{Level::one, {n, x, incx}, 1 * n, Returns::index};
inline constexpr Signature iamin = iamax, imax = iamax, imin = iamax;

inline constexpr Signature gemv{Level::two, {layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy}, m * n};
inline constexpr Signature gbmv{
    Level::two, {layout, trans, m, n, kl, ku, alpha, a, lda, x, incx, beta, y, incy}, m * n};
inline constexpr Signature hemv{Level::two, {layout, uplo, n, alpha, a, lda, x, incx, beta, y, incy}, n * n};
inline constexpr Signature hbmv{Level::two, {layout, uplo, n, k, alpha, a, lda, x, incx, beta, y, incy}, n * n};
inline constexpr Signature hpmv{Level::two, {layout, uplo, n, alpha, a, x, incx, beta, y, incy}, n * n};
inline constexpr Signature trmv{Level::two, {layout, uplo, trans, diag, n, a, lda, x, incx}, n * n};
inline constexpr Signature tbmv{Level::two, {layout, uplo, trans, diag, n, k, a, lda, x, incx}, n * n};
inline constexpr Signature tpmv{Level::two, {layout, uplo, trans, diag, n, a, x, incx}, n * n};
inline constexpr Signature trsv = trmv, tbsv = tbmv, tpsv = tpmv;
inline constexpr Signature geru{Level::two, {layout, m, n, alpha, x, incx, y, incy, a, lda}, m * n};
inline constexpr Signature gerc = geru;
inline constexpr Signature her{Level::two, {layout, uplo, n, real_alpha, x, incx, a, lda}, n * n};
inline constexpr Signature hpr{Level::two, {layout, uplo, n, real_alpha, x, incx, a}, n * n};
inline constexpr Signature her2{Level::two, {layout, uplo, n, alpha, x, incx, y, incy, a, lda}, 2 * n * n};
inline constexpr Signature hpr2{Level::two, {layout, uplo, n, alpha, x, incx, y, incy, a}, 2 * n * n};

inline constexpr Signature omatcopy{Level::copy, {layout, copy_trans, m, n, alpha, a, lda, b, ldb}, m * n};
// Only CLBlast has an im2col, on its own device.
inline constexpr Signature im2col{
    Level::copy,
    {channels, height, width, kernel_h, kernel_w, pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w, a, b},
    kUnbounded,
    Returns::nothing,
    BuiltIn::always};

}  // namespace signature

}  // namespace blastoff::vectors
