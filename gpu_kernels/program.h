// Building and launching, for every kind of kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/device.h"

namespace blastoff {

inline const char* opencl_type(Precision precision) { return is_double(precision) ? "double" : "float"; }

struct ProgramText {
  Precision precision;
  Index threads;
  std::vector<std::string_view> parts;  // After prelude.cl.
  std::string options;
};

// A program that starts with elements.cl.
ProgramText element_program(const DeviceInfo& device, Precision precision, std::vector<std::string_view> parts);

cl::Program build_program(const Device& device, const ProgramText& text, const std::string& cache_dir);

// Where a launch goes, an event that it waits for, and where it is recorded. Those two may be null.
struct Stream {
  const cl::CommandQueue& queue;
  cl::Event after{};
  Ledger* ledger = nullptr;

  // For a command that only has to follow those already in the queue.
  Stream in_order() const { return {queue, {}, ledger}; }
  void record(const cl::Event& command) const {
    if (ledger != nullptr) ledger->add(command);
  }
};

struct Grid {
  Index threads;
  Index groups;
  Index layers = 1;
};

cl::Event enqueue(const cl::Kernel& kernel, const Stream& stream, const Grid& grid);

// The launch is flushed, so other queues may wait for the event that this returns.
template <class... Arguments>
cl::Event launch(cl::Kernel& kernel, const Stream& stream, const Grid& grid, Arguments... arguments) {
  cl_uint position = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle, which is a pointer.
  (kernel.setArg(position++, sizeof(Arguments), &arguments), ...);
  return enqueue(kernel, stream, grid);
}

}  // namespace blastoff
