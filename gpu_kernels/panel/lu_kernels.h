#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches lu.cl and lu_in_registers.cl.
class LuKernels {
 public:
  static constexpr const char* kName = "LU";
  LuKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // Factors at most kDiagonalBlock columns of a column-major matrix, and swaps rows within those columns only. `a`
  // and `pivots` start their buffers. The pivots are 32-bit and count from 0.
  //
  // `mail` must be cleared before a matrix's first panel. If its first word is not zero after the last panel,
  // work-groups waited for each other in vain: the factors are wrong, and the caller should `keep_groups_apart`.
  void factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress pivots,
                    DeviceAddress mail);
  Index mail_bytes() const { return mail_bytes_; }
  void keep_groups_apart() { most_groups_ = 1; }
  // LAPACK's laswp, for any column-major matrix.
  void swap_rows(const Stream& stream, const DeviceMatrix& matrix, DeviceAddress pivots, Range rows,
                 bool backwards);

 private:
  void build_register_kernel(const Device& device, Precision precision, const std::string& cache_dir);

  Program program_;
  Kernel factor_strip_ = program_.kernel("factor_strip");
  Kernel update_panel_ = program_.kernel("update_panel");
  Kernel swap_rows_ = program_.kernel("swap_rows");
  Kernel factor_in_registers_;
  Index rows_per_group_ = 0;  // Zero if `factor_in_registers_` is not in use.
  Index most_groups_ = 1;
  Index mail_bytes_ = 4 * sizeof(cl_ulong);
};

}  // namespace blastoff
