// What the precisions of a routine have in common.
#pragma once

#include "core/parameters.h"

namespace blastoff {

// `scalar` routines never go to a device. `copy` routines rearrange a matrix.
enum class Level : std::uint8_t { scalar, one, two, three, copy, lapack };
enum class Returns : std::uint8_t { nothing, real, double_real, index };

// X(operation, level, what it returns, its parameters in CBLAS order, or in LAPACK's)
// A real routine with a symmetric matrix is the Hermitian operation, unless complex numbers have both or their
// parameters differ. Eigenvalues and singular values are x, Z or U is b, and VT is c.
// clang-format off
#define BLASTOFF_OPERATIONS(X)                                                                                       \
  X(rotg,      scalar, nothing,     a, b, c, x)                                                                      \
  X(rotmg,     scalar, nothing,     a, b, x, alpha, result)                                                          \
  X(cabs1,     scalar, real,        x)                                                                               \
  X(rot,       one,    nothing,     n, x, incx, y, incy, real_alpha, real_beta)                                      \
  X(rotm,      one,    nothing,     n, x, incx, y, incy, a)                                                          \
  X(swap,      one,    nothing,     n, x, incx, y, incy)                                                             \
  X(copy,      one,    nothing,     n, x, incx, y, incy)                                                             \
  X(scal,      one,    nothing,     n, alpha, x, incx)                                                               \
  X(real_scal, one,    nothing,     n, real_alpha, x, incx)                                                          \
  X(axpy,      one,    nothing,     n, alpha, x, incx, y, incy)                                                      \
  X(dot,       one,    real,        n, x, incx, y, incy)                                                             \
  X(dotu,      one,    nothing,     n, x, incx, y, incy, result)                                                     \
  X(dotc,      one,    nothing,     n, x, incx, y, incy, result)                                                     \
  X(sdsdot,    one,    real,        n, alpha, x, incx, y, incy)                                                      \
  X(dsdot,     one,    double_real, n, x, incx, y, incy)                                                             \
  X(nrm2,      one,    real,        n, x, incx)                                                                      \
  X(asum,      one,    real,        n, x, incx)                                                                      \
  X(sum,       one,    real,        n, x, incx)                                                                      \
  X(iamax,     one,    index,       n, x, incx)                                                                      \
  X(iamin,     one,    index,       n, x, incx)                                                                      \
  X(imax,      one,    index,       n, x, incx)                                                                      \
  X(imin,      one,    index,       n, x, incx)                                                                      \
  X(gemv,      two,    nothing,     layout, trans_a, m, n, alpha, a, lda, x, incx, beta, y, incy)                    \
  X(gbmv,      two,    nothing,     layout, trans_a, m, n, kl, ku, alpha, a, lda, x, incx, beta, y, incy)            \
  X(hemv,      two,    nothing,     layout, uplo, n, alpha, a, lda, x, incx, beta, y, incy)                          \
  X(hbmv,      two,    nothing,     layout, uplo, n, k, alpha, a, lda, x, incx, beta, y, incy)                       \
  X(hpmv,      two,    nothing,     layout, uplo, n, alpha, a, x, incx, beta, y, incy)                               \
  X(trmv,      two,    nothing,     layout, uplo, trans_a, diag, n, a, lda, x, incx)                                 \
  X(tbmv,      two,    nothing,     layout, uplo, trans_a, diag, n, k, a, lda, x, incx)                              \
  X(tpmv,      two,    nothing,     layout, uplo, trans_a, diag, n, a, x, incx)                                      \
  X(trsv,      two,    nothing,     layout, uplo, trans_a, diag, n, a, lda, x, incx)                                 \
  X(tbsv,      two,    nothing,     layout, uplo, trans_a, diag, n, k, a, lda, x, incx)                              \
  X(tpsv,      two,    nothing,     layout, uplo, trans_a, diag, n, a, x, incx)                                      \
  X(geru,      two,    nothing,     layout, m, n, alpha, x, incx, y, incy, a, lda)                                   \
  X(gerc,      two,    nothing,     layout, m, n, alpha, x, incx, y, incy, a, lda)                                   \
  X(her,       two,    nothing,     layout, uplo, n, real_alpha, x, incx, a, lda)                                    \
  X(hpr,       two,    nothing,     layout, uplo, n, real_alpha, x, incx, a)                                         \
  X(her2,      two,    nothing,     layout, uplo, n, alpha, x, incx, y, incy, a, lda)                                \
  X(hpr2,      two,    nothing,     layout, uplo, n, alpha, x, incx, y, incy, a)                                     \
  X(gemm,      three,  nothing,     layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)          \
  X(gemmt,     three,  nothing,     layout, uplo, trans_a, trans_b, n, k, alpha, a, lda, b, ldb, beta, c, ldc)       \
  X(symm,      three,  nothing,     layout, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc)                   \
  X(hemm,      three,  nothing,     layout, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc)                   \
  X(syrk,      three,  nothing,     layout, uplo, trans_a, n, k, alpha, a, lda, beta, c, ldc)                        \
  X(herk,      three,  nothing,     layout, uplo, trans_a, n, k, real_alpha, a, lda, real_beta, c, ldc)              \
  X(syr2k,     three,  nothing,     layout, uplo, trans_a, n, k, alpha, a, lda, b, ldb, beta, c, ldc)                \
  X(her2k,     three,  nothing,     layout, uplo, trans_a, n, k, alpha, a, lda, b, ldb, real_beta, c, ldc)           \
  X(trmm,      three,  nothing,     layout, side, uplo, trans_a, diag, m, n, alpha, a, lda, b, ldb)                  \
  X(trsm,      three,  nothing,     layout, side, uplo, trans_a, diag, m, n, alpha, a, lda, b, ldb)                  \
  X(gemm_batch, three, nothing,     layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc,          \
                                    groups, count)                                                                   \
  X(gemm_batch_strided, three, nothing, layout, trans_a, trans_b, m, n, k, alpha, a, lda, stride_a,                  \
                                    b, ldb, stride_b, beta, c, ldc, stride_c, count)                                 \
  X(omatcopy,  copy,   nothing,     layout, trans_a, m, n, alpha, a, lda, b, ldb)                                    \
  X(im2col,    copy,   nothing,     channels, height, width, kernel_h, kernel_w, pad_h, pad_w, stride_h, stride_w,   \
                                    dilation_h, dilation_w, a, b)                                                    \
  X(getrf,     lapack, nothing,     m, n, a, lda, ipiv, info)                                                        \
  X(getrs,     lapack, nothing,     trans_a, n, nrhs, a, lda, ipiv, b, ldb, info)                                    \
  X(gesv,      lapack, nothing,     n, nrhs, a, lda, ipiv, b, ldb, info)                                             \
  X(getri,     lapack, nothing,     n, a, lda, ipiv, work_array, lwork, info)                                        \
  X(potrf,     lapack, nothing,     uplo, n, a, lda, info)                                                           \
  X(potrs,     lapack, nothing,     uplo, n, nrhs, a, lda, b, ldb, info)                                             \
  X(posv,      lapack, nothing,     uplo, n, nrhs, a, lda, b, ldb, info)                                             \
  X(potri,     lapack, nothing,     uplo, n, a, lda, info)                                                           \
  X(trtri,     lapack, nothing,     uplo, diag, n, a, lda, info)                                                     \
  X(trtrs,     lapack, nothing,     uplo, trans_a, diag, n, nrhs, a, lda, b, ldb, info)                              \
  X(geqrf,     lapack, nothing,     m, n, a, lda, tau, work_array, lwork, info)                                      \
  X(ungqr,     lapack, nothing,     m, n, k, a, lda, tau, work_array, lwork, info)                                   \
  X(unmqr,     lapack, nothing,     side, trans_a, m, n, k, a, lda, tau, c, ldc, work_array, lwork, info)            \
  X(gels,      lapack, nothing,     trans_a, m, n, nrhs, a, lda, b, ldb, work_array, lwork, info)                    \
  X(syev,      lapack, nothing,     jobz, uplo, n, a, lda, x, work_array, lwork, info)                               \
  X(heev,      lapack, nothing,     jobz, uplo, n, a, lda, x, work_array, lwork, rwork, info)                        \
  X(syevd,     lapack, nothing,     jobz, uplo, n, a, lda, x, work_array, lwork, iwork, liwork, info)                \
  X(heevd,     lapack, nothing,     jobz, uplo, n, a, lda, x, work_array, lwork, rwork, lrwork, iwork, liwork,       \
                                    info)                                                                            \
  X(syevr,     lapack, nothing,     jobz, subset, uplo, n, a, lda, vl, vu, il, iu, abstol, found, x, b, ldb,         \
                                    isuppz, work_array, lwork, iwork, liwork, info)                                  \
  X(heevr,     lapack, nothing,     jobz, subset, uplo, n, a, lda, vl, vu, il, iu, abstol, found, x, b, ldb,         \
                                    isuppz, work_array, lwork, rwork, lrwork, iwork, liwork, info)                   \
  X(gesdd,     lapack, nothing,     jobu, m, n, a, lda, x, b, ldb, c, ldc, work_array, lwork, iwork, info)           \
  X(complex_gesdd, lapack, nothing, jobu, m, n, a, lda, x, b, ldb, c, ldc, work_array, lwork, rwork, iwork, info)    \
  X(gesvd,     lapack, nothing,     jobu, jobvt, m, n, a, lda, x, b, ldb, c, ldc, work_array, lwork, info)           \
  X(complex_gesvd, lapack, nothing, jobu, jobvt, m, n, a, lda, x, b, ldb, c, ldc, work_array, lwork, rwork, info)
// clang-format on

enum class Operation : std::uint8_t {
#define BLASTOFF_ENUMERATOR(name, ...) name,
  BLASTOFF_OPERATIONS(BLASTOFF_ENUMERATOR)
#undef BLASTOFF_ENUMERATOR
};

struct Signature {
  Level level;
  Returns returns;
  ParameterList parameters;
};

inline constexpr std::array kSignatures = [] {
  using enum Parameter;
  return std::array{
#define BLASTOFF_ROW(name, level, returns, ...) Signature{Level::level, Returns::returns, {__VA_ARGS__}},
      BLASTOFF_OPERATIONS(BLASTOFF_ROW)
#undef BLASTOFF_ROW
  };
}();

constexpr const Signature& signature_of(Operation operation) {
  return kSignatures[static_cast<std::size_t>(operation)];
}

// Whether it finds eigenvalues or singular values.
constexpr bool is_spectral(Operation operation) {
  const Signature& signature = signature_of(operation);
  return signature.level == Level::lapack && signature.parameters.contains(Parameter::x);
}

// gemm_batch takes an array in place of each of these, with an entry for each group or each product.
constexpr bool is_list(Operation operation, Parameter parameter) {
  return operation == Operation::gemm_batch && parameter != Parameter::layout && parameter != Parameter::groups;
}

}  // namespace blastoff
