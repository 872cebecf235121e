#pragma once

#include "core/signature.h"

namespace blastoff::nonsymmetric {

using namespace parameter;

inline constexpr Parameter jobvl{"jobvl", "nv"}, jobvr{"jobvr", "vn"}, jobvs{"jobvs", "vn"};
inline constexpr Parameter balanc{"balanc", "bnps"}, sense{"sense", "nevb"}, sort{"sort", "ns"};
inline constexpr Parameter ilo{"ilo", Kind::integer}, ihi{"ihi", Kind::integer};
inline constexpr Parameter found_ilo{"ilo", Kind::status}, found_ihi{"ihi", Kind::status},
    sdim{"sdim", Kind::status};
inline constexpr Parameter wr = only_in_real({"wr", Kind::array}), wi = only_in_real({"wi", Kind::array});
inline constexpr Parameter w = only_in_complex({"w", Kind::array});
inline constexpr Parameter vl{"vl", Kind::array}, vr{"vr", Kind::array}, vs{"vs", Kind::array};
inline constexpr Parameter ldvl{"ldvl", Kind::integer}, ldvr{"ldvr", Kind::integer}, ldvs{"ldvs", Kind::integer};
inline constexpr Parameter scales{"scale", Kind::array}, abnrm{"abnrm", Kind::array}, select{"select", Kind::array};
inline constexpr Parameter rconde{"rconde", Kind::array}, rcondv{"rcondv", Kind::array};
inline constexpr Parameter bwork{"bwork", Kind::workspace};

namespace signature {

inline constexpr Signature gehrd{Level::lapack, {n, ilo, ihi, a, lda, tau, work, lwork, info}, 2 * n * n * n};
inline constexpr Signature unghr{Level::lapack, gehrd.parameters, n * n * n};
// clang-format off
inline constexpr Signature geev{
    Level::lapack,
    {jobvl, jobvr, n, a, lda, wr, wi, w, vl, ldvl, vr, ldvr, work, lwork, only_in_complex(rwork), info},
    8 * n * n * n};
inline constexpr Signature geevx{
    Level::lapack,
    {balanc, jobvl, jobvr, sense, n, a, lda, wr, wi, w, vl, ldvl, vr, ldvr, found_ilo, found_ihi, scales, abnrm,
     rconde, rcondv, work, lwork, only_in_real(iwork), only_in_complex(rwork), info},
    geev.work_bound};
inline constexpr Signature gees{
    Level::lapack,
    {jobvs, sort, select, n, a, lda, sdim, wr, wi, w, vs, ldvs, work, lwork, only_in_complex(rwork), bwork, info},
    geev.work_bound};
inline constexpr Signature geesx{
    Level::lapack,
    {jobvs, sort, select, sense, n, a, lda, sdim, wr, wi, w, vs, ldvs, rconde, rcondv,
     work, lwork, only_in_real(iwork), only_in_real(liwork), only_in_complex(rwork), bwork, info},
    geev.work_bound};
// clang-format on

}  // namespace signature

}  // namespace blastoff::nonsymmetric
