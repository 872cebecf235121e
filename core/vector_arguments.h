// What the kernels of levels 1 and 2 are told. This file is both C++ and OpenCL C, in which `long` has 64 bits.
#ifndef BLASTOFF_CORE_VECTOR_ARGUMENTS_H
#define BLASTOFF_CORE_VECTOR_ARGUMENTS_H

enum MatrixStorage { kFullStorage, kBandStorage, kPackedStorage };

// Element i is at first + i * step.
struct VectorLayout {
  long first;
  long step;
};

// The bands and the triangle are those of the column-major storage, before any transpose.
struct MatrixLayout {
  long storage;
  long ld;
  long below;
  long above;
  long transposed;
  long conjugated;
  long hermitian;
  long unit_diagonal;
};

// One direction of an image.
struct ImageAxis {
  long size;
  long taps;
  long pad;
  long stride;
  long dilation;
  long outputs;
};

struct VectorArguments {
  long rows;  // Or the length of the vectors.
  long cols;
  struct MatrixLayout a;
  struct VectorLayout x;
  struct VectorLayout y;

  long terms;      // map: bit i says that the term with scalar i is there.
  long conjugate;  // reduce: x is conjugated. update_rank: the row vector is.
  long with_y;     // reduce and update_rank: there is a second vector.
  long absolute;   // reduce: of absolute values,
  long squares;    // or of squares,
  long extreme;    // the largest (1), the smallest (-1) or else the sum.

  struct ImageAxis down;
  struct ImageAxis across;
};

#endif
