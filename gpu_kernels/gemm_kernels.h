#pragma once

#include "gpu_kernels/variants.h"

namespace blastoff {

// Launches one variant's kernels. Each launch waits for `after`, which may be null, and is flushed, so other queues
// may wait for the event that it returns.
class GemmKernels {
 public:
  GemmKernels(const Variant& variant, const cl::Program& program);

  const Variant& variant() const { return variant_; }

  cl::Event pack_a(const cl::CommandQueue& queue, const cl::Event& after, const DeviceMatrix& a,
                   DeviceAddress packed);
  cl::Event pack_b(const cl::CommandQueue& queue, const cl::Event& after, const DeviceMatrix& b,
                   DeviceAddress packed);

  struct Product {
    DeviceAddress packed_a;
    DeviceAddress packed_b;
    Index depth;
    DeviceMatrix c;  // Column-major.
    bool accumulate;
  };
  cl::Event multiply(const cl::CommandQueue& queue, const cl::Event& after, const Product& product);

 private:
  cl::Event pack(const cl::CommandQueue& queue, const cl::Event& after, const DeviceMatrix& source, bool is_b,
                 DeviceAddress packed);
  template <class... Arguments>
  cl::Event launch(cl::Kernel& kernel, const cl::CommandQueue& queue, const cl::Event& after, Index groups,
                   Arguments... arguments) const;
  cl_long packed_offset(DeviceAddress address) const {
    return address.offset / element_bytes(variant_.packing.packed_type);
  }
  cl_long real_offset(DeviceAddress address) const { return address.offset / element_bytes(variant_.real_type); }

  Variant variant_;
  cl::Kernel pack_;
  cl::Kernel multiply_;
};

}  // namespace blastoff
