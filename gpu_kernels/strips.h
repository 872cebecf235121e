// The host's side of strips.cl, and the forms in which kernels take a matrix.
#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// The order of the blocks along a triangular matrix's diagonal that triangles.cl handles, and the width of a
// factorization's panels. It is a multiple of every variant's tile and step.
inline constexpr Index kDiagonalBlock = 128;
inline constexpr Index kStrip = 8;

// A program that starts with elements.cl and strips.cl. Its work-groups are large, since each has much to do, and
// their size is a power of two.
ProgramText strip_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts);

// In elements, from the start of the matrix's buffer.
inline cl_long offset_of(const DeviceMatrix& matrix) {
  return matrix.origin.offset / element_bytes(matrix.precision);
}

// The kernels' Strides.
inline std::array<cl_long, 3> strides_of(const DeviceMatrix& matrix) {
  return {offset_of(matrix), matrix.row_stride(), matrix.col_stride()};
}

// The sign of (column - row) in the stored triangle.
inline cl_int stored_side(const DeviceMatrix& matrix) { return matrix.lower ? -1 : 1; }

inline cl_int as_int(Index value) { return static_cast<cl_int>(value); }

}  // namespace blastoff
