// The launchers of the LU, Cholesky and QR kernels. A matrix that is factored is column-major and starts its
// buffer, and so do its pivots and its tau. A panel has at most kDiagonalBlock columns.
#pragma once

#include "gpu_kernels/strips.h"

namespace blastoff {

class LuKernels {
 public:
  static constexpr const char* kName = "LU";
  LuKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // Rows are swapped within the panel only. The pivots are 32-bit and count from 0. `mail` is cleared before a
  // matrix's first panel. If its first word is not zero after the last, work-groups waited for each other in vain
  // and the factors are wrong.
  void factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress pivots,
                    DeviceAddress mail);
  Index mail_bytes() const { return mail_bytes_; }
  // After that has happened.
  void keep_groups_apart() { most_groups_ = 1; }
  // For any column-major matrix.
  void swap_rows(const Stream& stream, const DeviceMatrix& matrix, DeviceAddress pivots, Range rows,
                 bool backwards);

 private:
  void build_register_kernel(const Device& device, Precision precision, const std::string& cache_dir);

  Index threads_;
  cl::Kernel factor_strip_;
  cl::Kernel update_panel_;
  cl::Kernel swap_rows_;
  // For lu_in_registers.cl. With no rows, it is not used.
  Index rows_per_group_ = 0;
  Index most_groups_ = 1;
  Index mail_bytes_ = 4 * sizeof(cl_ulong);
  cl::Kernel factor_in_registers_;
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
