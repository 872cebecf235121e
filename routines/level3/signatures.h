#pragma once

#include "core/signature.h"

namespace blastoff::level3 {

using namespace parameter;

inline constexpr Parameter transa{"transa", "ntc", kNoTranspose}, transb{"transb", "ntc", kNoTranspose};
inline constexpr Parameter groups{"groups", Kind::size}, count{"count", Kind::size};
inline constexpr Parameter stride_a{"stride_a", Kind::step}, stride_b{"stride_b", Kind::step},
    stride_c{"stride_c", Kind::step};

namespace signature {

inline constexpr Signature gemm{
    Level::three, {layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc}, m * n * k};
inline constexpr Signature gemmt{Level::three,
                                 {layout, uplo, transa, transb, n, k, alpha, a, lda, b, ldb, beta, c, ldc},
                                 2 * n * n * k,
                                 Returns::nothing,
                                 BuiltIn::if_missing};
inline constexpr Signature symm{
    Level::three, {layout, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc}, m * n * (m + n)};
inline constexpr Signature hemm = symm;
inline constexpr Signature syrk{
    Level::three, {layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc}, 2 * n * n * k};
inline constexpr Signature herk{
    Level::three, {layout, uplo, trans, n, k, real_alpha, a, lda, real_beta, c, ldc}, 2 * n * n * k};
inline constexpr Signature syr2k{
    Level::three, {layout, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc}, 2 * n * n * k};
inline constexpr Signature her2k{
    Level::three, {layout, uplo, trans, n, k, alpha, a, lda, b, ldb, real_beta, c, ldc}, 2 * n * n * k};
inline constexpr Signature trmm{
    Level::three, {layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb}, m * n * (m + n)};
inline constexpr Signature trsm = trmm;

// A list has an entry for each group, or in the case of a matrix, for each product.
inline constexpr Signature gemm_batch{
    Level::three,
    {layout, list_of(transa), list_of(transb), list_of(m), list_of(n), list_of(k), list_of(alpha), list_of(a),
     list_of(lda), list_of(b), list_of(ldb), list_of(beta), list_of(c), list_of(ldc), groups, list_of(count)},
    kUnbounded,
    Returns::nothing,
    BuiltIn::if_missing};
inline constexpr Signature gemm_batch_strided{
    Level::three,
    {layout, transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, count},
    m * n * k * count,
    Returns::nothing,
    BuiltIn::if_missing};

}  // namespace signature

}  // namespace blastoff::level3
