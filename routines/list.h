// Every routine that blastoff exports. A family's folder has each operation's signature and descriptor, under the
// operation's name.
#pragma once

#include "routines/cholesky/signatures.h"
#include "routines/condition/signatures.h"
#include "routines/eigen/signatures.h"
#include "routines/indefinite/signatures.h"
#include "routines/least_squares/signatures.h"
#include "routines/level3/signatures.h"
#include "routines/linpack/signatures.h"
#include "routines/lu/signatures.h"
#include "routines/mixed/signatures.h"
#include "routines/nonsymmetric/signatures.h"
#include "routines/qr/signatures.h"
#include "routines/svd/signatures.h"
#include "routines/triangular/signatures.h"
#include "routines/vectors/signatures.h"

// The lists call O(family, operation) for each operation, and R(name, operation, precision) for each routine.
// clang-format off
#define BLASTOFF_SKIP(...)
#define BLASTOFF_SD(R, prefix, stem, op) R(prefix##s##stem, op, s) R(prefix##d##stem, op, d)
#define BLASTOFF_CZ(R, prefix, stem, op) R(prefix##c##stem, op, c) R(prefix##z##stem, op, z)
#define BLASTOFF_REAL(O, R, family, op) O(family, op) BLASTOFF_SD(R, , op, op)
#define BLASTOFF_COMPLEX(O, R, family, op) O(family, op) BLASTOFF_CZ(R, , op, op)
// An operation that has another name for real matrices goes by its complex name.
#define BLASTOFF_PAIR(O, R, family, real_stem, op) O(family, op) BLASTOFF_SD(R, , real_stem, op) BLASTOFF_CZ(R, , op, op)
#define BLASTOFF_EACH(O, R, family, op) BLASTOFF_PAIR(O, R, family, op, op)
#define BLASTOFF_NORM(O, R, op) BLASTOFF_REAL(O, R, vectors, op) R(sc##op, op, c) R(dz##op, op, z)
#define BLASTOFF_INDEX(O, R, stem) O(vectors, i##stem) BLASTOFF_SD(R, i, stem, i##stem) BLASTOFF_CZ(R, i, stem, i##stem)

// Level 1 has no Fortran names, because libraries disagree on how Fortran returns a complex number.
#define BLASTOFF_CBLAS_ONLY(O, R)                                                                               \
  BLASTOFF_EACH(O, R, vectors, rotg)  BLASTOFF_REAL(O, R, vectors, rotmg)                                       \
  O(vectors, cabs1) R(scabs1, cabs1, c) R(dcabs1, cabs1, z)                                                     \
  BLASTOFF_REAL(O, R, vectors, rot) R(csrot, rot, c) R(zdrot, rot, z)  BLASTOFF_REAL(O, R, vectors, rotm)       \
  BLASTOFF_EACH(O, R, vectors, swap)  BLASTOFF_EACH(O, R, vectors, copy)  BLASTOFF_EACH(O, R, vectors, axpy)    \
  BLASTOFF_EACH(O, R, vectors, scal)  O(vectors, real_scal) R(csscal, real_scal, c) R(zdscal, real_scal, z)     \
  BLASTOFF_REAL(O, R, vectors, dot)  O(vectors, sdsdot) R(sdsdot, sdsdot, s)  O(vectors, dsdot) R(dsdot, dsdot, s) \
  O(vectors, dotu) BLASTOFF_CZ(R, , dotu_sub, dotu)  O(vectors, dotc) BLASTOFF_CZ(R, , dotc_sub, dotc)          \
  BLASTOFF_NORM(O, R, nrm2)  BLASTOFF_NORM(O, R, asum)  BLASTOFF_NORM(O, R, sum)                                \
  BLASTOFF_INDEX(O, R, amax)  BLASTOFF_INDEX(O, R, amin)  BLASTOFF_INDEX(O, R, max)  BLASTOFF_INDEX(O, R, min)  \
  BLASTOFF_EACH(O, R, level3, gemm_batch)  BLASTOFF_EACH(O, R, level3, gemm_batch_strided)                      \
  BLASTOFF_EACH(O, R, vectors, omatcopy)  BLASTOFF_EACH(O, R, vectors, im2col)

#define BLASTOFF_CBLAS_AND_FORTRAN(O, R)                                                                        \
  BLASTOFF_EACH(O, R, vectors, gemv)  BLASTOFF_EACH(O, R, vectors, gbmv)                                        \
  BLASTOFF_PAIR(O, R, vectors, symv, hemv)  BLASTOFF_PAIR(O, R, vectors, sbmv, hbmv)                            \
  BLASTOFF_PAIR(O, R, vectors, spmv, hpmv)                                                                      \
  BLASTOFF_EACH(O, R, vectors, trmv)  BLASTOFF_EACH(O, R, vectors, tbmv)  BLASTOFF_EACH(O, R, vectors, tpmv)    \
  BLASTOFF_EACH(O, R, vectors, trsv)  BLASTOFF_EACH(O, R, vectors, tbsv)  BLASTOFF_EACH(O, R, vectors, tpsv)    \
  BLASTOFF_PAIR(O, R, vectors, ger, geru)  BLASTOFF_COMPLEX(O, R, vectors, gerc)                                \
  BLASTOFF_PAIR(O, R, vectors, syr, her)  BLASTOFF_PAIR(O, R, vectors, spr, hpr)                                \
  BLASTOFF_PAIR(O, R, vectors, syr2, her2)  BLASTOFF_PAIR(O, R, vectors, spr2, hpr2)                            \
  BLASTOFF_EACH(O, R, level3, gemm)                                                                             \
  BLASTOFF_EACH(O, R, level3, gemmt) BLASTOFF_SD(R, , gemmtr, gemmt) BLASTOFF_CZ(R, , gemmtr, gemmt)            \
  BLASTOFF_EACH(O, R, level3, symm)  BLASTOFF_EACH(O, R, level3, syrk)  BLASTOFF_EACH(O, R, level3, syr2k)      \
  BLASTOFF_COMPLEX(O, R, level3, hemm)  BLASTOFF_COMPLEX(O, R, level3, herk)                                    \
  BLASTOFF_COMPLEX(O, R, level3, her2k)  BLASTOFF_EACH(O, R, level3, trmm)  BLASTOFF_EACH(O, R, level3, trsm)

// LAPACK has Fortran names alone, which LAPACKE calls. `blastoff tune` times the operations in this order.
#define BLASTOFF_LAPACK(O, R)                                \
  BLASTOFF_EACH(O, R, lu, getrf)                             \
  BLASTOFF_EACH(O, R, lu, getrs)                             \
  BLASTOFF_EACH(O, R, lu, gesv)                              \
  BLASTOFF_EACH(O, R, lu, getri)                             \
  BLASTOFF_EACH(O, R, cholesky, potrf)                       \
  BLASTOFF_EACH(O, R, cholesky, potrs)                       \
  BLASTOFF_EACH(O, R, cholesky, posv)                        \
  BLASTOFF_EACH(O, R, cholesky, potri)                       \
  BLASTOFF_EACH(O, R, cholesky, lauum)                       \
  BLASTOFF_EACH(O, R, triangular, trtri)                     \
  BLASTOFF_EACH(O, R, triangular, trtrs)                     \
  BLASTOFF_EACH(O, R, indefinite, sytrf)                     \
  BLASTOFF_EACH(O, R, indefinite, sytrs)                     \
  BLASTOFF_EACH(O, R, indefinite, sysv)                      \
  BLASTOFF_EACH(O, R, indefinite, sytri)                     \
  BLASTOFF_COMPLEX(O, R, indefinite, hetrf)                  \
  BLASTOFF_COMPLEX(O, R, indefinite, hetrs)                  \
  BLASTOFF_COMPLEX(O, R, indefinite, hesv)                   \
  BLASTOFF_COMPLEX(O, R, indefinite, hetri)                  \
  BLASTOFF_EACH(O, R, condition, gecon)                      \
  BLASTOFF_EACH(O, R, condition, pocon)                      \
  BLASTOFF_EACH(O, R, condition, trcon)                      \
  BLASTOFF_EACH(O, R, condition, sycon)                      \
  BLASTOFF_COMPLEX(O, R, condition, hecon)                   \
  BLASTOFF_EACH(O, R, qr, geqrf)                             \
  BLASTOFF_PAIR(O, R, qr, orgqr, ungqr)                      \
  BLASTOFF_PAIR(O, R, qr, ormqr, unmqr)                      \
  BLASTOFF_EACH(O, R, least_squares, gels)                   \
  BLASTOFF_PAIR(O, R, eigen, sytrd, hetrd)                   \
  BLASTOFF_PAIR(O, R, eigen, ormtr, unmtr)                   \
  BLASTOFF_PAIR(O, R, eigen, syev, heev)                     \
  BLASTOFF_PAIR(O, R, eigen, syevd, heevd)                   \
  BLASTOFF_PAIR(O, R, eigen, syevr, heevr)                   \
  BLASTOFF_PAIR(O, R, eigen, sygvd, hegvd)                   \
  BLASTOFF_EACH(O, R, svd, gesdd)                            \
  BLASTOFF_EACH(O, R, svd, gesvd)                            \
  BLASTOFF_EACH(O, R, nonsymmetric, geev)                    \
  BLASTOFF_EACH(O, R, nonsymmetric, gees)                    \
  BLASTOFF_EACH(O, R, least_squares, gelsd)                  \
  BLASTOFF_EACH(O, R, least_squares, gelsy)                  \
  BLASTOFF_EACH(O, R, least_squares, gelss)                  \
  BLASTOFF_PAIR(O, R, eigen, syevx, heevx)                   \
  BLASTOFF_PAIR(O, R, eigen, sygv, hegv)                     \
  BLASTOFF_PAIR(O, R, eigen, sygvx, hegvx)                   \
  BLASTOFF_PAIR(O, R, eigen, sygst, hegst)                   \
  BLASTOFF_EACH(O, R, qr, geqp3)                             \
  BLASTOFF_EACH(O, R, qr, geqrt)                             \
  BLASTOFF_EACH(O, R, qr, gemqrt)                            \
  BLASTOFF_EACH(O, R, qr, gelqf)                             \
  BLASTOFF_PAIR(O, R, qr, orglq, unglq)                      \
  BLASTOFF_PAIR(O, R, qr, ormlq, unmlq)                      \
  BLASTOFF_EACH(O, R, nonsymmetric, geevx)                   \
  BLASTOFF_EACH(O, R, nonsymmetric, geesx)                   \
  BLASTOFF_EACH(O, R, nonsymmetric, gehrd)                   \
  BLASTOFF_PAIR(O, R, nonsymmetric, orghr, unghr)            \
  BLASTOFF_EACH(O, R, svd, gebrd)                            \
  O(mixed, zcgesv) R(dsgesv, zcgesv, d) R(zcgesv, zcgesv, z) \
  O(mixed, zcposv) R(dsposv, zcposv, d) R(zcposv, zcposv, z) \
  O(linpack, qrdc2) R(dqrdc2, qrdc2, d)                      \
  O(linpack, qrls) R(dqrls, qrls, d)
// clang-format on

#define BLASTOFF_LIST(O, R) BLASTOFF_CBLAS_ONLY(O, R) BLASTOFF_CBLAS_AND_FORTRAN(O, R) BLASTOFF_LAPACK(O, R)
