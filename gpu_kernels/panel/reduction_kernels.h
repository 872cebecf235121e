#pragma once

#include "gpu_kernels/program.h"

namespace blastoff {

// Launches reduction.cl, which explains the terms.
class ReductionKernels {
 public:
  static constexpr const char* kName = "reduction";
  ReductionKernels(const Device& device, Precision precision, const std::string& cache_dir);

  struct Step {
    // M, N, P and Q are gapless and start their buffers.
    DeviceMatrix m;
    DeviceAddress adjoint;
    DeviceAddress p;
    DeviceAddress q;
    Index count;
    Index j;
    Index top;
    // Columns that share a buffer. `dots` has room for `count` more elements, and `x` and `next` for one more.
    DeviceMatrix x;
    DeviceMatrix next;
    DeviceMatrix dots;
    DeviceMatrix beta;
    DeviceMatrix tau;
    DeviceMatrix diagonal;
  };
  // Makes the first step's x from row `top` down, and the first element of the diagonal.
  void start(const Stream& stream, const DeviceMatrix& m, Index top, const DeviceMatrix& x,
             const DeviceMatrix& diagonal);
  void step(const Stream& stream, const Step& step);

  // Row i of a copy comes from row rows[i], and columns likewise. Each list is a buffer of 32-bit integers, or null
  // to keep the order.
  struct Gather {
    DeviceAddress rows;
    DeviceAddress cols;
  };
  // to = 2^exponent * from, where `to` is column-major. `from` may be Hermitian, triangular, or real beside a
  // complex `to`.
  void copy(const Stream& stream, const DeviceMatrix& from, const DeviceMatrix& to, const Gather& gather = {},
            int exponent = 0);

 private:
  Program program_;
  Kernel start_ = program_.kernel("start");
  Kernel column_dots_ = program_.kernel("column_dots");
  Kernel reflect_ = program_.kernel("reflect");
  Kernel copy_ = program_.kernel("copy");
};

}  // namespace blastoff
