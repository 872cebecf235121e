#include "gpu_kernels/gemm/gemm_kernels.h"

#include "gpu_kernels/known_answer.h"

namespace blastoff {

GemmKernels::GemmKernels(const Variant& variant, const cl::Program& program)
    : variant_(variant),
      pack_{{program, "pack"}, variant.threads},
      multiply_{{program, "multiply"}, variant.threads},
      add_slices_{{program, "add_slices"}, variant.threads} {}

cl::Event GemmKernels::pack(const Stream& stream, const DeviceMatrix& source, bool is_b, DeviceAddress packed,
                            Index count) {
  const Precision precision = source.precision;
  const Index reals = reals_per_element(precision);
  const Index steps = packing().steps(precision, source.cols);
  const Index slivers = is_b ? packing().slivers_of_b(source.rows) : packing().slivers_of_a(precision, source.rows);
  const bool symmetric = source.is_structured() && !source.is_triangular();
  return pack_.launch(stream, {slivers * steps, count}, source.origin.buffer, real_offset(source.origin),
                      source.rows * source.cols * reals, source.row_stride() * reals, source.col_stride() * reals,
                      source.rows, source.cols, cl_int{is_complex(precision)}, cl_int{source.conjugated},
                      symmetric ? stored_side(source) : 0, cl_int{source.form == Form::hermitian}, source.diagonal,
                      cl_int{is_b}, packed.buffer, packed_offset(packed), static_cast<cl_uint>(steps));
}

cl::Event GemmKernels::launch_tiles(const Stream& stream, const Product& product, Index slice_steps) {
  const DeviceMatrix& c = product.c;
  const Index reals = reals_per_element(c.precision);
  cl_int side = 0;
  cl_uint2 tiles_per_block{};
  Index first_row = 0;  // Where the operand starts in its triangular matrix.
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
  return multiply_.launch(stream, {tiles, product.count}, product.packed_a.buffer, packed_offset(product.packed_a),
                          product.packed_b.buffer, packed_offset(product.packed_b),
                          static_cast<cl_uint>(packing().steps(c.precision, product.depth)), c.origin.buffer,
                          real_offset(c.origin), c.ld * reals, c.rows * reals, c.cols,
                          static_cast<cl_int>(product.accumulate), side, tiles_per_block,
                          static_cast<cl_uint>(first_row / kDiagonalBlock),
                          static_cast<cl_uint>(packing().steps(c.precision, kDiagonalBlock)),
                          as_int(product.keeps_to_triangle ? -stored_side(c) * reals : 0),
                          as_int(c.diagonal / packing().tile), static_cast<cl_uint>(slice_steps));
}

cl::Event GemmKernels::multiply(const Stream& stream, const Product& product, DeviceAddress sums,
                                Index sums_bytes) {
  const DeviceMatrix& c = product.c;
  const Index reals = reals_per_element(c.precision);
  constexpr Index kLeastSliceDepth = 128;  // A shorter slice saves less than adding it up costs.
  const Index most_slices =
      std::min(sums_bytes / packing().tile_bytes(c.precision) / packing().tiles(c.precision, c.rows, c.cols),
               product.depth * reals / kLeastSliceDepth);
  if (most_slices <= 1) return multiply(stream, product);
  const Index steps = packing().steps(c.precision, product.depth);
  const Index slice_steps = divide_up(steps, most_slices);
  const Index slices = divide_up(steps, slice_steps);
  launch_tiles(stream, {product.packed_a, product.packed_b, product.depth, c.copy_at(sums), Accumulate::no, slices},
               slice_steps);
  return add_slices_.launch(stream.in_order(), {divide_up(c.rows * reals * c.cols, variant_.threads)}, sums.buffer,
                            as_int(slices), c.origin.buffer, real_offset(c.origin), c.ld * reals, c.rows * reals,
                            c.cols, static_cast<cl_int>(product.accumulate));
}

// C += conj(A) * B, a little over one tile each way and deep enough for the stages to wrap round. The complex
// product runs all the code that a real product does. For a variant that splits its operands, some numbers need
// every part, and the first step is too sparse to be split.
void check_known_answer(const Device& device, GemmKernels& kernels) {
  const Precision precision = is_double(kernels.variant().real_type) ? Precision::z : Precision::c;
  const Packing& packing = kernels.packing();
  const Index m = packing.tile / 2 + 3;
  const Index n = packing.tile + 5;
  const Index k = 3 * packing.step + 1;
  TestBench bench(device, precision);
  // An operand has 19 bits at depth `wide_at`, where the other operand is narrow enough for the sum to stay exact.
  const auto operand = [&](Index rows, Index seed, Index wide_at, Index narrow_at) {
    const TestMatrix usual = bench.small_integers(rows, k, seed, 300);
    const TestMatrix narrow = bench.small_integers(rows, k, seed);
    return TestMatrix(rows, k, [&](Index row, Index depth) {
      if (depth < packing.step / 2 && row != depth) return Scalar(0);
      return depth == narrow_at ? narrow(row, depth) : usual(row, depth) * (depth == wide_at ? 1747.0 : 1.0);
    });
  };
  const TestMatrix a = operand(m, 1, packing.step, 2 * packing.step);
  const TestMatrix b = operand(n, 2, 2 * packing.step, packing.step).adjoint();
  const TestMatrix c = bench.small_integers(m, n, 3);

  const DeviceMatrix result = bench.upload(c);
  const DeviceAddress packed_a = bench.zeros(packing.bytes_of_a(precision, m, k));
  const DeviceAddress packed_b = bench.zeros(packing.bytes_of_b(precision, k, n));
  kernels.pack_a(bench.stream(), bench.upload(a).conjugate(), packed_a);
  kernels.pack_b(bench.stream(), bench.upload(b), packed_b);
  kernels.multiply(bench.stream(), {packed_a, packed_b, k, result, Accumulate::add});

  const TestMatrix product = TestMatrix(m, k, [&](Index row, Index col) { return std::conj(a(row, col)); }) * b;
  const TestMatrix expected(m, n, [&](Index row, Index col) { return c(row, col) + product(row, col); });
  require_equal(bench.download(result), expected);
}

}  // namespace blastoff
