#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches ldl.cl, which explains the terms. Our matrices are gapless and start their buffers.
class LdlKernels {
 public:
  static constexpr const char* kName = "LDL";
  LdlKernels(const Device& device, Precision precision, const std::string& cache_dir);

  struct Arrays {
    DeviceMatrix links;
    DeviceMatrix blocks;
    DeviceMatrix order;
  };

  // `factors` is symmetric or Hermitian, as the matrix was. This fills all the arrays but `links`.
  void unpack(const Stream& stream, const DeviceMatrix& factors, const DeviceMatrix& l, const Arrays& arrays);
  // ours = P^T theirs, or theirs = P ours if `restores`. Theirs is gapless, but may start anywhere.
  void permute_rows(const Stream& stream, const DeviceMatrix& theirs, const DeviceMatrix& ours,
                    const Arrays& arrays, bool restores);
  // Y = inverse(D) X. Y may be X.
  void divide(const Stream& stream, const DeviceMatrix& x, const DeviceMatrix& y, const Arrays& arrays);
  // theirs = P ours P^T, from the lower triangle of ours. Theirs is symmetric or Hermitian.
  void permute_triangle(const Stream& stream, const DeviceMatrix& ours, const DeviceMatrix& theirs,
                        const Arrays& arrays);

 private:
  Grid over(Index elements) const { return {divide_up(elements, program_.threads)}; }
  void check_known_answers(const Device& device, Precision precision);

  Program program_;
  Kernel unpack_ = program_.kernel("unpack");
  Kernel permute_rows_ = program_.kernel("permute_rows");
  Kernel divide_ = program_.kernel("divide");
  Kernel permute_triangle_ = program_.kernel("permute_triangle");
};

}  // namespace blastoff
