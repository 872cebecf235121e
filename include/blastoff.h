/* The routines that libblastoff exports beyond standard CBLAS. Those that OpenBLAS has are declared as it does. */
#ifndef BLASTOFF_H
#define BLASTOFF_H

#include <cblas.h>
#include <stddef.h>

#if defined(OPENBLAS_VERSION)
#define BLASTOFF_INT blasint
#elif defined(CBLAS_INT)
#define BLASTOFF_INT CBLAS_INT
#else
#define BLASTOFF_INT int
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */

/* T is the real type, and ELEMENT the type to which arrays point: T, or void for complex numbers. SCALAR is how the
   routine takes a scalar: T, or a pointer for complex numbers. */
#define BLASTOFF_DECLARE(p, sum, T, ELEMENT, SCALAR, OMATCOPY_SCALAR)                                                \
  /* The sum of all the elements, of both parts if they are complex. */                                              \
  T cblas_##sum(BLASTOFF_INT n, const ELEMENT* x, BLASTOFF_INT incx);                                                \
                                                                                                                     \
  /* The index, from 0, of the first element that is smallest in |re| + |im|, largest, or smallest. The last two     \
     read a complex vector as a real one with the same n and incx. */                                                \
  size_t cblas_i##p##amin(BLASTOFF_INT n, const ELEMENT* x, BLASTOFF_INT incx);                                      \
  size_t cblas_i##p##max(BLASTOFF_INT n, const ELEMENT* x, BLASTOFF_INT incx);                                       \
  size_t cblas_i##p##min(BLASTOFF_INT n, const ELEMENT* x, BLASTOFF_INT incx);                                       \
                                                                                                                     \
  /* B = alpha * op(A), where A is rows x cols. op may also be CblasConjNoTrans (114). */                            \
  void cblas_##p##omatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE op, BLASTOFF_INT rows, BLASTOFF_INT cols,            \
                           OMATCOPY_SCALAR alpha, const T* a, BLASTOFF_INT lda, T* b, BLASTOFF_INT ldb);             \
                                                                                                                     \
  /* From im[channel][row][column] to col[channel][kernel row][kernel column][output row][output column], with zero  \
     padding and no kernel flip. There are (size + 2 * pad - dilation * (kernel - 1) - 1) / stride + 1 outputs each  \
     way. */                                                                                                         \
  void cblas_##p##im2col(int channels, int height, int width, int kernel_h, int kernel_w, int pad_h, int pad_w,      \
                         int stride_h, int stride_w, int dilation_h, int dilation_w, const ELEMENT* im,              \
                         ELEMENT* col);                                                                              \
                                                                                                                     \
  /* GEMM that reads and writes only one triangle of the n x n matrix C, under its two names. */                     \
  BLASTOFF_DECLARE_GEMMT(cblas_##p##gemmt, ELEMENT, SCALAR)                                                          \
  BLASTOFF_DECLARE_GEMMT(cblas_##p##gemmtr, ELEMENT, SCALAR)                                                         \
                                                                                                                     \
  /* Many products. a, b and c have an entry for each product, and the other arrays one for each group. */           \
  void cblas_##p##gemm_batch(CBLAS_LAYOUT layout, const CBLAS_TRANSPOSE* trans_a, const CBLAS_TRANSPOSE* trans_b,    \
                             const BLASTOFF_INT* m, const BLASTOFF_INT* n, const BLASTOFF_INT* k,                    \
                             const ELEMENT* alpha, const ELEMENT** a, const BLASTOFF_INT* lda, const ELEMENT** b,    \
                             const BLASTOFF_INT* ldb, const ELEMENT* beta, ELEMENT** c, const BLASTOFF_INT* ldc,     \
                             BLASTOFF_INT group_count, const BLASTOFF_INT* group_size);                              \
                                                                                                                     \
  /* Many products whose operands are a constant number of elements apart. */                                        \
  void cblas_##p##gemm_batch_strided(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,          \
                                     BLASTOFF_INT m, BLASTOFF_INT n, BLASTOFF_INT k, SCALAR alpha, const ELEMENT* a, \
                                     BLASTOFF_INT lda, BLASTOFF_INT stride_a, const ELEMENT* b, BLASTOFF_INT ldb,    \
                                     BLASTOFF_INT stride_b, SCALAR beta, ELEMENT* c, BLASTOFF_INT ldc,               \
                                     BLASTOFF_INT stride_c, BLASTOFF_INT count);

#define BLASTOFF_DECLARE_GEMMT(name, ELEMENT, SCALAR)                                                                \
  void name(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, BLASTOFF_INT n,  \
            BLASTOFF_INT k, SCALAR alpha, const ELEMENT* a, BLASTOFF_INT lda, const ELEMENT* b, BLASTOFF_INT ldb,    \
            SCALAR beta, ELEMENT* c, BLASTOFF_INT ldc);

BLASTOFF_DECLARE(s, ssum,  float,  float,  float,       float)
BLASTOFF_DECLARE(d, dsum,  double, double, double,      double)
BLASTOFF_DECLARE(c, scsum, float,  void,   const void*, const float*)
BLASTOFF_DECLARE(z, dzsum, double, void,   const void*, const double*)

/* clang-format on */

/* |re| + |im|. These are in reference CBLAS, but not in every cblas.h. */
float cblas_scabs1(const void* c);
double cblas_dcabs1(const void* z);

#undef BLASTOFF_DECLARE
#undef BLASTOFF_DECLARE_GEMMT

#ifdef __cplusplus
}
#endif

#endif
