// The launchers of lu.cl, cholesky.cl and qr.cl. A matrix that is factored is column-major and starts its buffer,
// and so do its pivots and its tau. A panel has at most kDiagonalBlock columns.
#pragma once

#include "gpu_kernels/strips.h"

namespace blastoff {

class LuKernels {
 public:
  static constexpr const char* kName = "LU";
  LuKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // Rows are swapped within the panel only. The pivots are 32-bit and count from 0.
  void factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress pivots);
  // For any column-major matrix.
  void swap_rows(const Stream& stream, const DeviceMatrix& matrix, DeviceAddress pivots, Range rows,
                 bool backwards);

 private:
  Index threads_;
  cl::Kernel factor_strip_;
  cl::Kernel update_panel_;
  cl::Kernel swap_rows_;
};

class CholeskyKernel {
 public:
  static constexpr const char* kName = "Cholesky";
  CholeskyKernel(const Device& device, Precision precision, const std::string& cache_dir);

  // For any view of one diagonal block, of which the lower triangle is used.
  void factor_block(const Stream& stream, const DeviceMatrix& block);

 private:
  Index threads_;
  cl::Kernel factor_block_;
};

class QrKernels {
 public:
  static constexpr const char* kName = "QR";
  QrKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // `scratch` has room for kStrip * kStrip elements.
  void factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                    DeviceAddress scratch);
  // `stored` is any column-major block that starts on the diagonal. V gets its shape.
  void unpack(const Stream& stream, const DeviceMatrix& stored, const DeviceMatrix& tau, DeviceAddress v);
  void set_diagonal(const Stream& stream, DeviceAddress overlaps, const DeviceMatrix& tau);

 private:
  Index threads_;
  cl::Kernel factor_strip_;
  cl::Kernel update_panel_;
  cl::Kernel unpack_;
  cl::Kernel set_diagonal_;
};

}  // namespace blastoff
