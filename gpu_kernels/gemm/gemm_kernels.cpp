#include "gpu_kernels/gemm/gemm_kernels.h"

#include "gpu_kernels/triangular/triangle_kernel.h"

namespace blastoff {
namespace {

// A shorter slice saves less than adding it up costs.
constexpr Index kLeastSliceDepth = 128;

cl_int stored_side(const DeviceMatrix& matrix) { return matrix.lower ? -1 : 1; }

}  // namespace

GemmKernels::GemmKernels(const Variant& variant, const cl::Program& program)
    : variant_(variant),
      pack_(program, "pack"),
      multiply_(program, "multiply"),
      add_slices_(program, "add_slices") {}

cl::Event GemmKernels::pack_a(const Stream& stream, const DeviceMatrix& a, DeviceAddress packed, Index count) {
  return pack(stream, a, false, packed, count);
}

cl::Event GemmKernels::pack_b(const Stream& stream, const DeviceMatrix& b, DeviceAddress packed, Index count) {
  return pack(stream, b.transpose(), true, packed, count);
}

cl::Event GemmKernels::pack(const Stream& stream, const DeviceMatrix& source, bool is_b, DeviceAddress packed,
                            Index count) {
  const Precision precision = source.precision;
  const Index reals = reals_per_element(precision);
  const Index steps = packing().steps(precision, source.cols);
  const Index slivers = is_b ? packing().slivers_of_b(source.rows) : packing().slivers_of_a(precision, source.rows);
  const bool symmetric = source.is_structured() && !source.is_triangular();
  return launch(pack_, stream, {variant_.threads, slivers * steps, count}, source.origin.buffer,
                real_offset(source.origin), source.rows * source.cols * reals, source.row_stride() * reals,
                source.col_stride() * reals, source.rows, source.cols, cl_int{is_complex(precision)},
                cl_int{source.conjugated}, symmetric ? stored_side(source) : 0,
                cl_int{source.form == Form::hermitian}, source.diagonal, cl_int{is_b}, packed.buffer,
                packed_offset(packed), static_cast<cl_uint>(steps));
}

cl::Event GemmKernels::launch_tiles(const Stream& stream, const Product& product, Index slice_steps) {
  const DeviceMatrix& c = product.c;
  const Index reals = reals_per_element(c.precision);
  cl_int side = 0;
  cl_uint2 tiles_per_block{};
  Index first_row = 0;  // Of the triangle.
  if (product.triangular_a) {
    side = stored_side(*product.triangular_a);
    first_row = product.triangular_a->diagonal;
    tiles_per_block.s[0] = static_cast<cl_uint>(packing().slivers_of_a(c.precision, kDiagonalBlock));
  } else if (product.triangular_b) {
    side = stored_side(product.triangular_b->transpose());
    first_row = -product.triangular_b->diagonal;
    tiles_per_block.s[1] = static_cast<cl_uint>(packing().slivers_of_b(kDiagonalBlock));
  }
  const Index tiles = packing().tiles(c.precision, c.rows, c.cols);
  return launch(multiply_, stream, {variant_.threads, tiles, product.count}, product.packed_a.buffer,
                packed_offset(product.packed_a), product.packed_b.buffer, packed_offset(product.packed_b),
                static_cast<cl_uint>(packing().steps(c.precision, product.depth)), c.origin.buffer,
                real_offset(c.origin), c.ld * reals, c.rows * reals, c.cols,
                static_cast<cl_int>(product.accumulate), side, tiles_per_block,
                static_cast<cl_uint>(first_row / kDiagonalBlock),
                static_cast<cl_uint>(packing().steps(c.precision, kDiagonalBlock)),
                static_cast<cl_int>(product.keeps_to_triangle ? -stored_side(c) * reals : 0),
                static_cast<cl_int>(c.diagonal / packing().tile), static_cast<cl_uint>(slice_steps));
}

cl::Event GemmKernels::multiply(const Stream& stream, const Product& product, DeviceAddress sums,
                                Index sums_bytes) {
  const DeviceMatrix& c = product.c;
  const Index reals = reals_per_element(c.precision);
  const Index most =
      std::min(sums_bytes / packing().tile_bytes(c.precision) / packing().tiles(c.precision, c.rows, c.cols),
               product.depth * reals / kLeastSliceDepth);
  if (most <= 1) return multiply(stream, product);
  const Index steps = packing().steps(c.precision, product.depth);
  const Index slice_steps = divide_up(steps, most);
  const Index count = divide_up(steps, slice_steps);
  launch_tiles(stream, {product.packed_a, product.packed_b, product.depth, c.copy_at(sums), Accumulate::no, count},
               slice_steps);
  return launch(add_slices_, stream.in_order(),
                {variant_.threads, divide_up(c.rows * reals * c.cols, variant_.threads)}, sums.buffer,
                static_cast<cl_int>(count), c.origin.buffer, real_offset(c.origin), c.ld * reals, c.rows * reals,
                c.cols, static_cast<cl_int>(product.accumulate));
}

}  // namespace blastoff
