// The host's side of strips.cl.
#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// The order of the blocks along a triangular matrix's diagonal that triangles.cl handles, and the width of a
// factorization's panels. A multiple of every variant's tile and step.
inline constexpr Index kDiagonalBlock = 128;
inline constexpr Index kStrip = 8;

// A program that starts with elements.cl and strips.cl.
ProgramText strip_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts);
// The same, for kernels in which one work-group has much to do. Its size is a power of two.
ProgramText panel_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts);
// The same, with householder.cl.
ProgramText householder_program(const DeviceInfo& device, Precision precision, std::string_view part);

inline cl_long offset_of(const DeviceMatrix& matrix) {
  return matrix.origin.offset / element_bytes(matrix.precision);
}

// The kernels' Strides.
inline std::array<cl_long, 3> strides_of(const DeviceMatrix& matrix) {
  return {offset_of(matrix), matrix.row_stride(), matrix.col_stride()};
}

inline cl_int as_int(Index value) { return static_cast<cl_int>(value); }

}  // namespace blastoff
