#pragma once

#include <map>

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches thin.cl. X and Y are at the start of their buffers, without gaps.
class ThinKernels {
 public:
  static constexpr const char* kName = "thin";
  ThinKernels(const Device& device, Precision precision, const std::string& cache_dir)
      : ThinKernels(device, precision, cache_dir, true) {}

  // Y's buffer needs room for this many copies of Y.
  Index slices(Index rows, Index depth, Index cols) const;
  // Y = A * X
  void multiply(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& x, const DeviceMatrix& y) {
    multiply_in_slices(stream, a, x, y, slices(a.rows, a.cols, x.cols));
  }
  // X = inverse(A) * X
  void solve(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& x);

 protected:
  ThinKernels(const Device& device, Precision precision, const std::string& cache_dir, bool has_products);

 private:
  struct Tiling {
    Index threads;
    Index rows;
    Index depth;
    Index widest;
  };
  static Tiling tiling_for(const DeviceInfo& device, Precision precision, bool has_products);
  ProgramText program_text(const DeviceInfo& device, Precision precision) const;
  Index width_for(Index cols) const;
  void multiply_in_slices(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& x, const DeviceMatrix& y,
                          Index slices);
  void check_known_answers(const Device& device, Precision precision);

  Tiling tiling_;
  Index compute_units_;
  Program program_;
  std::map<Index, Kernel> multiply_;  // By width.
  Kernel add_slices_ = program_.kernel("add_slices");
  Kernel solve_step_ = program_.kernel("solve_step");
};

// The solve alone, which compiles in a fraction of the time.
class ThinSolveKernel : private ThinKernels {
 public:
  static constexpr const char* kName = "thin solve";
  ThinSolveKernel(const Device& device, Precision precision, const std::string& cache_dir)
      : ThinKernels(device, precision, cache_dir, false) {}
  using ThinKernels::solve;
};

}  // namespace blastoff
