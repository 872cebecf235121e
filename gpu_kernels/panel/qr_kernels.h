#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches qr.cl and tall_qr.cl.
class QrKernels {
 public:
  static constexpr const char* kName = "QR";
  QrKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // Two buffers, each of `scratch_bytes` for the matrix's rows.
  using Scratch = std::array<DeviceAddress, 2>;
  static Index scratch_bytes(Precision precision, Index rows);

  // Factors at most kDiagonalBlock columns of a column-major matrix. `a` and `tau` start their buffers.
  void factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                    const Scratch& scratch);
  // Writes out as V the reflectors in `stored`, a column-major block that starts on the diagonal. V has its shape.
  void unpack(const Stream& stream, const DeviceMatrix& stored, const DeviceMatrix& tau, DeviceAddress v);
  // Puts 1 / tau on the diagonal of `overlaps`, which is V^H V.
  void set_diagonal(const Stream& stream, DeviceAddress overlaps, const DeviceMatrix& tau);

 private:
  void factor_by_strips(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                        const Scratch& scratch);
  void factor_by_row_blocks(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                            const Scratch& scratch);

  Program program_;
  Kernel factor_strip_ = program_.kernel("factor_strip");
  Kernel update_panel_ = program_.kernel("update_panel");
  Kernel reflect_tall_panel_ = program_.kernel("reflect_tall_panel");
  Kernel unpack_ = program_.kernel("unpack_reflectors");
  Kernel set_diagonal_ = program_.kernel("set_diagonal");
};

}  // namespace blastoff
