#pragma once

#include "routines/eigen/signatures.h"

namespace blastoff::svd {

using namespace parameter;

inline constexpr Parameter jobz{"jobz", "snao"}, jobu{"jobu", "snao"}, jobvt{"jobvt", "snao"};
inline constexpr Parameter s{"s", Kind::array}, u{"u", Kind::array}, vt{"vt", Kind::array};
inline constexpr Parameter ldu{"ldu", Kind::integer}, ldvt{"ldvt", Kind::integer};
inline constexpr Parameter tauq{"tauq", Kind::array}, taup{"taup", Kind::array};

namespace signature {

inline constexpr Signature gebrd{
    Level::lapack, {m, n, a, lda, eigen::d, eigen::e, tauq, taup, work, lwork, info}, m * n * (m + n)};
inline constexpr Signature gesdd{
    Level::lapack,
    {jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, only_in_complex(rwork), iwork, info},
    3 * m * n * (m + n)};
inline constexpr Signature gesvd{
    Level::lapack,
    {jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, only_in_complex(rwork), info},
    3 * m * n * (m + n)};

}  // namespace signature

}  // namespace blastoff::svd
