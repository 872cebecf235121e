// Building and launching, for every kind of kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/device.h"

namespace blastoff {

// The order of the blocks along a triangular matrix's diagonal that triangles.cl handles, and the width of a
// factorization's panels. It is a multiple of every variant's tile and step.
inline constexpr Index kDiagonalBlock = 128;
inline constexpr Index kStrip = 8;

inline const char* opencl_type(Precision precision) { return is_double(precision) ? "double" : "float"; }

struct ProgramText {
  Precision precision;
  Index threads;                        // The size of a work-group.
  std::vector<std::string_view> parts;  // The sources that follow prelude.cl.
  std::string options;

  ProgramText& define(const char* macro, Index value);
};

// A program that starts with elements.cl.
ProgramText element_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts);
// A program that starts with elements.cl and strips.cl. Its work-groups are large, since each has much to do, and
// their size is a power of two.
ProgramText strip_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts);

cl::Program build_program(const Device& device, const ProgramText& text, const std::string& cache_dir);

// Where a launch goes, an event that it waits for, and where it is recorded. `after` and `unchecked` may be null.
struct Stream {
  const cl::CommandQueue& queue;
  cl::Event after{};
  UncheckedCommands* unchecked = nullptr;

  // For a command that only has to follow the commands already in the queue.
  Stream in_order() const { return {queue, {}, unchecked}; }
  void record(const cl::Event& command) const {
    if (unchecked != nullptr) unchecked->add(command);
  }
};

// The work-groups of a launch, in dimensions 0 and 1.
struct Grid {
  Index groups;
  Index layers = 1;
};

// One kernel function, with the size of work-group that it was compiled for.
struct Kernel {
  cl::Kernel handle;
  Index threads = 0;

  // The launch is flushed, so other queues may wait for the event that it returns.
  template <class... Arguments>
  cl::Event launch(const Stream& stream, const Grid& grid, Arguments... arguments) {
    cl_uint position = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle, which is a pointer.
    (handle.setArg(position++, sizeof(Arguments), &arguments), ...);
    return enqueue(stream, grid);
  }
  cl::Event enqueue(const Stream& stream, const Grid& grid) const;
};

struct Program {
  Program(const Device& device, const ProgramText& text, const std::string& cache_dir)
      : handle(build_program(device, text, cache_dir)), threads(text.threads) {}
  Kernel kernel(const char* name) const { return {{handle, name}, threads}; }

  cl::Program handle;
  Index threads;
};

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

// A kernel that meets such an error is not to blame.
inline bool is_out_of_host_or_device_memory(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr || is_out_of_memory(error);
}

}  // namespace blastoff
