#pragma once

#include "core/signature.h"

namespace blastoff::eigen {

using namespace parameter;

inline constexpr Parameter jobz{"jobz", "vn"}, range{"range", "avi"};
inline constexpr Parameter w{"w", Kind::array}, z{"z", Kind::array}, ldz{"ldz", Kind::integer};
inline constexpr Parameter vl{"vl", Kind::array}, vu{"vu", Kind::array}, il{"il", Kind::array},
    iu{"iu", Kind::array};
inline constexpr Parameter abstol{"abstol", Kind::array}, m_found{"m", Kind::status}, isuppz{"isuppz", Kind::array};
inline constexpr Parameter d{"d", Kind::array}, e{"e", Kind::array};
inline constexpr Parameter itype{"itype", Kind::integer}, ifail{"ifail", Kind::array};

namespace signature {

inline constexpr Signature hetrd{Level::lapack, {uplo, n, a, lda, d, e, tau, work, lwork, info}, n * n * n};
inline constexpr Signature unmtr{
    Level::lapack, {side, uplo, trans, m, n, a, lda, tau, c, ldc, work, lwork, info}, m * n * (m + n)};
inline constexpr Signature heev{
    Level::lapack, {jobz, uplo, n, a, lda, w, work, lwork, only_in_complex(rwork), info}, 3 * n * n * n};
inline constexpr Signature heevd{
    Level::lapack,
    {jobz, uplo, n, a, lda, w, work, lwork, only_in_complex(rwork), only_in_complex(lrwork), iwork, liwork, info},
    3 * n * n * n};
inline constexpr Signature hegst{Level::lapack, {itype, uplo, n, a, lda, b, ldb, info}, n * n * n};
inline constexpr Signature hegv{
    Level::lapack,
    {itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, only_in_complex(rwork), info},
    4 * n * n * n};
// clang-format off
inline constexpr Signature hegvd{
    Level::lapack,
    {itype, jobz, uplo, n, a, lda, b, ldb, w,
     work, lwork, only_in_complex(rwork), only_in_complex(lrwork), iwork, liwork, info},
    hegv.work_bound};
inline constexpr Signature heevr{
    Level::lapack,
    {jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m_found, w, z, ldz, isuppz,
     work, lwork, only_in_complex(rwork), only_in_complex(lrwork), iwork, liwork, info},
    heev.work_bound};
inline constexpr Signature heevx{
    Level::lapack,
    {jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m_found, w, z, ldz,
     work, lwork, only_in_complex(rwork), iwork, ifail, info},
    heev.work_bound};
inline constexpr Signature hegvx{
    Level::lapack,
    {itype, jobz, range, uplo, n, a, lda, b, ldb, vl, vu, il, iu, abstol, m_found, w, z, ldz,
     work, lwork, only_in_complex(rwork), iwork, ifail, info},
    hegv.work_bound};
// clang-format on

}  // namespace signature

}  // namespace blastoff::eigen
