#include "gpu_kernels/triangle_kernel.h"

namespace blastoff {
namespace {

constexpr std::string_view kTriangles =
#include "triangles.cl.inc"
    ;

// As many as leave room for several work-groups in local memory.
Index columns_per_group(Precision precision) { return precision == Precision::z ? 8 : 16; }

// The kernel's Strides.
std::array<cl_long, 3> strides_of(const DeviceMatrix& matrix) {
  return {matrix.origin.offset / element_bytes(matrix.precision), matrix.row_stride(), matrix.col_stride()};
}

}  // namespace

TriangleKernel::TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir) {
  ProgramText text = element_program(device.info, precision, {kTriangles});
  text.options +=
      " -DBLOCK=" + std::to_string(kDiagonalBlock) + " -DCOLS=" + std::to_string(columns_per_group(precision));
  threads_ = text.threads;
  kernel_ = cl::Kernel(build_program(device, text, cache_dir), "diagonal_blocks");
}

cl::Event TriangleKernel::run(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b,
                              const DeviceMatrix& c, bool solve) {
  return launch(kernel_, stream,
                {threads_, divide_up(b.cols, columns_per_group(b.precision)), divide_up(a.rows, kDiagonalBlock)},
                a.origin.buffer, strides_of(a), b.origin.buffer, strides_of(b), c.origin.buffer, strides_of(c),
                a.rows, b.cols, cl_int{a.lower}, cl_int{a.form == Form::unit_triangular}, cl_int{a.conjugated},
                cl_int{solve});
}

}  // namespace blastoff
