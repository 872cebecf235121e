#pragma once

#include "gpu_kernels/gemm/gemm_kernels.h"
#include "gpu_kernels/triangular/triangle_kernel.h"

namespace blastoff {

// Level 3 on matrices that are already on the device, in order on one queue.
class Resident {
 public:
  // The packed A, the packed B, and the sums of a product's slices, which may be empty.
  using ScratchSizes = std::array<Index, 3>;

  // `scratch` is a buffer for each size.
  Resident(GemmKernels& gemm, TriangleKernel& triangles, const Stream& stream, const DeviceAddress* scratch,
           const ScratchSizes& sizes)
      : gemm_(gemm),
        triangles_(triangles),
        stream_(stream),
        scratch_{scratch[0], scratch[1], scratch[2]},
        sizes_(sizes) {}

  // For products with up to this many rows and columns in memory. Deeper ones than `depth` may take several passes.
  // Those with few tiles are sliced, so as to keep up to `busy_tiles` compute units busy.
  static ScratchSizes scratch_sizes(const Packing& packing, Precision precision, Index rows, Index cols,
                                    Index depth, Index busy_tiles = 0);

  // The next operation starts after the event.
  // By value, because the bindings' copy assignment releases the event twice if the driver fails to retain it.
  void wait_for(cl::Event event) { stream_.after = std::move(event); }
  // The same for all that has been pushed.
  void wait_for_uploads(Uploader& uploader);
  // The host waits for every operation so far.
  void finish() { blastoff::wait_for(stream_.queue); }
  // For the next launch, which may be of any kernel.
  Stream next() { return {stream_.queue, std::move(stream_.after), stream_.ledger}; }

  // A and B count as general. A structured C starts on its diagonal, and its other triangle may be spoilt.
  void multiply(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c, Accumulate accumulate);
  // X = inverse(A) * (B + X)
  cl::Event solve(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x);
  // X = inverse(A) * X. If X has the triangle of A, with zeros beside it, most of those are skipped.
  void solve(const DeviceMatrix& a, const DeviceMatrix& x) { solve(a, x, x); }
  void set_identity(const DeviceMatrix& part) { triangles_.set_identity(next(), part); }
  // For a matrix without gaps.
  void clear(const DeviceMatrix& matrix);

 private:
  GemmKernels& gemm_;
  TriangleKernel& triangles_;
  Stream stream_;
  std::array<DeviceAddress, 3> scratch_;
  ScratchSizes sizes_;
};

}  // namespace blastoff
