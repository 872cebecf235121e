#pragma once

#include "gpu_kernels/gemm/variants.h"

namespace blastoff {

enum class Accumulate { no = 0, add = 1, subtract = -1 };

// Launches one variant's kernels. In a batch of `count`, each operand's matrices follow one another without gaps.
class GemmKernels {
 public:
  GemmKernels(const Variant& variant, const cl::Program& program);

  const Variant& variant() const { return variant_; }
  const Packing& packing() const { return variant_.packing; }

  // A block of a symmetric matrix is completed from the rest of that matrix.
  cl::Event pack_a(const Stream& stream, const DeviceMatrix& a, DeviceAddress packed, Index count = 1) {
    return pack(stream, a, false, packed, count);
  }
  cl::Event pack_b(const Stream& stream, const DeviceMatrix& b, DeviceAddress packed, Index count = 1) {
    return pack(stream, b.transpose(), true, packed, count);
  }

  struct Product {
    DeviceAddress packed_a{};
    DeviceAddress packed_b{};
    Index depth;
    DeviceMatrix c;  // Column-major.
    Accumulate accumulate = Accumulate::no;
    Index count = 1;
    // Some rows of a triangular A, or columns of a triangular B, whose diagonal blocks are then left out.
    std::optional<DeviceMatrix> triangular_a{};
    std::optional<DeviceMatrix> triangular_b{};
    // Whether tiles outside the triangle of C may be skipped. C's diagonal must meet the corners of tiles.
    bool keeps_to_triangle = false;
  };
  cl::Event multiply(const Stream& stream, const Product& product) { return launch_tiles(stream, product, 0); }
  // Takes one general product. If C has few tiles, the depth is cut into slices that run side by side, as many as
  // there is room for in `sums`.
  cl::Event multiply(const Stream& stream, const Product& product, DeviceAddress sums, Index sums_bytes);

 private:
  cl::Event launch_tiles(const Stream& stream, const Product& product, Index slice_steps);
  cl::Event pack(const Stream& stream, const DeviceMatrix& source, bool is_b, DeviceAddress packed, Index count);
  static cl_long packed_offset(DeviceAddress address) { return address.offset / Index{sizeof(cl_uint4)}; }
  cl_long real_offset(DeviceAddress address) const { return address.offset / element_bytes(variant_.real_type); }

  Variant variant_;
  Kernel pack_;
  Kernel multiply_;
  Kernel add_slices_;
};

// Throws unless the kernels get a small product exactly right.
void check_known_answer(const Device& device, GemmKernels& kernels);

}  // namespace blastoff
