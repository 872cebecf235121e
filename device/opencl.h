// The Khronos C++ bindings, held to OpenCL 1.2 and reporting errors as exceptions.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "core/matrix.h"

namespace blastoff {

struct DeviceAddress {
  cl_mem buffer = nullptr;  // Not owned.
  Index offset = 0;         // In bytes.

  DeviceAddress operator+(Index bytes) const { return {buffer, offset + bytes}; }
};

using DeviceMatrix = Matrix<DeviceAddress>;

inline DeviceMatrix gapless(DeviceAddress address, Precision precision, Index rows, Index cols) {
  return {address, precision, rows, cols, rows};
}

// The start of a buffer, as a matrix of another shape.
inline DeviceMatrix reshaped(const DeviceMatrix& buffer, Index rows, Index cols) {
  return gapless(buffer.origin, buffer.precision, rows, cols);
}

// 32-bit integers travel as floats.
inline DeviceMatrix words_at(DeviceAddress address, Index count) {
  return {address, Precision::s, count, 1, count};
}
inline std::int32_t* as_words(const HostMatrix& staged) { return reinterpret_cast<std::int32_t*>(staged.origin); }

inline std::string describe(const std::exception& error) {
  const auto* opencl = dynamic_cast<const cl::Error*>(&error);
  if (opencl == nullptr) return error.what();
  return std::string(error.what()) + " failed with OpenCL error " + std::to_string(opencl->err());
}

}  // namespace blastoff
