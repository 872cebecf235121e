#pragma once

#include "gpu_kernels/gemm/gemm_kernels.h"
#include "gpu_kernels/triangular/triangle_kernel.h"

namespace blastoff {

// Level 3 on matrices that are already on the device, in order on one queue.
class DeviceBlas {
 public:
  // For products with up to this many rows and columns in memory. Deeper ones than `depth` may take several passes.
  // Products with few tiles are sliced, to keep up to `busy_tiles` compute units busy.
  void plan(MemoryPlan& memory, const Packing& packing, Precision precision, Index rows, Index cols, Index depth,
            Index busy_tiles = 0);
  // Comes once the plan is allocated.
  void start(GemmKernels& gemm, TriangleKernel& triangles, const Stream& stream);

  // The next operation starts after the event.
  // By value, because the bindings' copy assignment releases the event twice if the driver fails to retain it.
  void wait_for(cl::Event event) { stream_->after = std::move(event); }
  // The next operation starts after every upload so far.
  void wait_for_uploads(Uploader& uploader);
  // The host waits for every operation so far.
  void finish() { blastoff::wait_for(stream_->queue); }
  // For the next launch, which may be of any kernel.
  Stream next() { return {stream_->queue, std::move(stream_->after), stream_->unchecked}; }
  // For a small transfer that is to be in order with the operations.
  const cl::CommandQueue& queue() const { return stream_->queue; }

  // A and B count as general. A structured C starts on its diagonal, and its other triangle may be spoilt.
  void multiply(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& c, Accumulate accumulate);
  // X = inverse(A) * (B + X)
  cl::Event solve(const DeviceMatrix& a, const DeviceMatrix& b, const DeviceMatrix& x);
  // X = inverse(A) * X. If X has the triangle of A, with zeros beside it, most of those are skipped.
  void solve(const DeviceMatrix& a, const DeviceMatrix& x) { solve(a, x, x); }
  void set_identity(const DeviceMatrix& part) { triangles_->set_identity(next(), part); }
  void clear(const DeviceMatrix& matrix);

 private:
  struct Scratch {
    DeviceAddress address;
    Index bytes = 0;
  };

  GemmKernels* gemm_ = nullptr;
  TriangleKernel* triangles_ = nullptr;
  std::optional<Stream> stream_;
  Scratch packed_a_;
  Scratch packed_b_;
  Scratch slice_sums_;
};

}  // namespace blastoff
