// The routine table. Exported symbols, their C signatures, argument decoding, the per-routine threshold variables
// and the log's names all come from here.
#pragma once

#include "core/operations.h"
#include "core/precision.h"

namespace blastoff {

// X(name, operation, precision). The helpers put the precision's letter between a prefix and a stem.
// clang-format off
#define BLASTOFF_SD(X, prefix, stem, operation) X(prefix##s##stem, operation, s) X(prefix##d##stem, operation, d)
#define BLASTOFF_CZ(X, prefix, stem, operation) X(prefix##c##stem, operation, c) X(prefix##z##stem, operation, z)
#define BLASTOFF_SDCZ(X, prefix, stem, operation) \
  BLASTOFF_SD(X, prefix, stem, operation) BLASTOFF_CZ(X, prefix, stem, operation)
#define BLASTOFF_EACH(X, operation) BLASTOFF_SDCZ(X, , operation, operation)
#define BLASTOFF_PAIR(X, real_stem, operation) BLASTOFF_SD(X, , real_stem, operation) BLASTOFF_CZ(X, , operation, operation)
#define BLASTOFF_NORM(X, operation) \
  BLASTOFF_SD(X, , operation, operation) X(sc##operation, operation, c) X(dz##operation, operation, z)

// Level 1 has no Fortran names, because libraries disagree on how Fortran returns a complex number.
#define BLASTOFF_CBLAS_ONLY_ROUTINES(X)                                                                   \
  BLASTOFF_EACH(X, rotg)  BLASTOFF_SD(X, , rotmg, rotmg)  X(scabs1, cabs1, c)  X(dcabs1, cabs1, z)        \
  BLASTOFF_SD(X, , rot, rot)  X(csrot, rot, c)  X(zdrot, rot, z)  BLASTOFF_SD(X, , rotm, rotm)            \
  BLASTOFF_EACH(X, swap)  BLASTOFF_EACH(X, copy)  BLASTOFF_EACH(X, axpy)                                  \
  BLASTOFF_EACH(X, scal)  X(csscal, real_scal, c)  X(zdscal, real_scal, z)                                \
  BLASTOFF_SD(X, , dot, dot)  BLASTOFF_CZ(X, , dotu_sub, dotu)  BLASTOFF_CZ(X, , dotc_sub, dotc)          \
  X(sdsdot, sdsdot, s)  X(dsdot, dsdot, s)                                                                \
  BLASTOFF_NORM(X, nrm2)  BLASTOFF_NORM(X, asum)  BLASTOFF_NORM(X, sum)                                   \
  BLASTOFF_SDCZ(X, i, amax, iamax)  BLASTOFF_SDCZ(X, i, amin, iamin)                                      \
  BLASTOFF_SDCZ(X, i, max, imax)  BLASTOFF_SDCZ(X, i, min, imin)                                          \
  BLASTOFF_EACH(X, gemm_batch)  BLASTOFF_EACH(X, gemm_batch_strided)                                      \
  BLASTOFF_EACH(X, omatcopy)  BLASTOFF_EACH(X, im2col)

#define BLASTOFF_CBLAS_AND_FORTRAN_ROUTINES(X)                                                            \
  BLASTOFF_EACH(X, gemv)  BLASTOFF_EACH(X, gbmv)                                                          \
  BLASTOFF_PAIR(X, symv, hemv)  BLASTOFF_PAIR(X, sbmv, hbmv)  BLASTOFF_PAIR(X, spmv, hpmv)                \
  BLASTOFF_EACH(X, trmv)  BLASTOFF_EACH(X, tbmv)  BLASTOFF_EACH(X, tpmv)                                  \
  BLASTOFF_EACH(X, trsv)  BLASTOFF_EACH(X, tbsv)  BLASTOFF_EACH(X, tpsv)                                  \
  BLASTOFF_PAIR(X, ger, geru)  BLASTOFF_CZ(X, , gerc, gerc)                                               \
  BLASTOFF_PAIR(X, syr, her)  BLASTOFF_PAIR(X, spr, hpr)                                                  \
  BLASTOFF_PAIR(X, syr2, her2)  BLASTOFF_PAIR(X, spr2, hpr2)                                              \
  BLASTOFF_EACH(X, gemm)  BLASTOFF_EACH(X, gemmt)  BLASTOFF_SDCZ(X, , gemmtr, gemmt)                      \
  BLASTOFF_EACH(X, symm)  BLASTOFF_EACH(X, syrk)  BLASTOFF_EACH(X, syr2k)                                 \
  BLASTOFF_CZ(X, , hemm, hemm)  BLASTOFF_CZ(X, , herk, herk)  BLASTOFF_CZ(X, , her2k, her2k)              \
  BLASTOFF_EACH(X, trmm)  BLASTOFF_EACH(X, trsm)

// These have Fortran names alone. LAPACKE calls them.
#define BLASTOFF_LAPACK_ROUTINES(X)                                                                       \
  BLASTOFF_EACH(X, getrf)  BLASTOFF_EACH(X, getrs)  BLASTOFF_EACH(X, gesv)  BLASTOFF_EACH(X, getri)       \
  BLASTOFF_EACH(X, potrf)  BLASTOFF_EACH(X, potrs)  BLASTOFF_EACH(X, posv)  BLASTOFF_EACH(X, potri)       \
  BLASTOFF_EACH(X, trtri)  BLASTOFF_EACH(X, trtrs)                                                        \
  BLASTOFF_EACH(X, geqrf)  BLASTOFF_PAIR(X, orgqr, ungqr)  BLASTOFF_PAIR(X, ormqr, unmqr)                 \
  BLASTOFF_EACH(X, gels)                                                                                  \
  BLASTOFF_SD(X, , syev, syev)  BLASTOFF_SD(X, , syevd, syevd)  BLASTOFF_SD(X, , syevr, syevr)            \
  BLASTOFF_CZ(X, , heev, heev)  BLASTOFF_CZ(X, , heevd, heevd)  BLASTOFF_CZ(X, , heevr, heevr)            \
  BLASTOFF_SD(X, , gesdd, gesdd)  BLASTOFF_CZ(X, , gesdd, complex_gesdd)                                  \
  BLASTOFF_SD(X, , gesvd, gesvd)  BLASTOFF_CZ(X, , gesvd, complex_gesvd)
// clang-format on

#define BLASTOFF_BLAS_ROUTINES(X) BLASTOFF_CBLAS_ONLY_ROUTINES(X) BLASTOFF_CBLAS_AND_FORTRAN_ROUTINES(X)
#define BLASTOFF_ROUTINES(X) BLASTOFF_BLAS_ROUTINES(X) BLASTOFF_LAPACK_ROUTINES(X)

enum class RoutineId : std::uint16_t {
#define BLASTOFF_ENUMERATOR(name, ...) name,
  BLASTOFF_ROUTINES(BLASTOFF_ENUMERATOR)
#undef BLASTOFF_ENUMERATOR
};

struct Routine {
  RoutineId id;
  std::array<char, 24> name;  // Inline, so that the shim has nothing to relocate at load time.
  Operation operation;
  Precision precision;

  constexpr const Signature& signature() const { return signature_of(operation); }
  constexpr bool is_lapack() const { return signature().level == Level::lapack; }
  // Whether its arithmetic can outweigh the copying of its operands.
  constexpr bool can_repay_copies() const { return is_lapack() || signature().level == Level::three; }
};

inline constexpr auto kRoutines = std::to_array<Routine>({
#define BLASTOFF_ROW(name, operation, precision) \
  {RoutineId::name, {#name}, Operation::operation, Precision::precision},
    BLASTOFF_ROUTINES(BLASTOFF_ROW)
#undef BLASTOFF_ROW
});

constexpr std::size_t index_of(RoutineId id) { return static_cast<std::size_t>(id); }
constexpr const Routine& routine(RoutineId id) { return kRoutines[index_of(id)]; }

// The routine must exist.
constexpr RoutineId routine_for(Operation operation, Precision precision) {
  const Routine* row = kRoutines.data();
  while (row->operation != operation || row->precision != precision) ++row;
  return row->id;
}

}  // namespace blastoff
