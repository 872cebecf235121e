#include "gpu_kernels/triangle_kernel.h"

namespace blastoff {
namespace {

constexpr std::string_view kTriangles =
#include "triangles.cl.inc"
    ;

// As many as leave room for several work-groups in local memory.
Index columns_per_group(Precision precision) { return precision == Precision::z ? 8 : 16; }

}  // namespace

TriangleKernel::TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir) {
  ProgramText text = strip_program(device.info, precision, {kTriangles});
  text.options += " -DCOLS=" + std::to_string(columns_per_group(precision));
  threads_ = text.threads;
  const cl::Program program = build_program(device, text, cache_dir);
  kernel_ = cl::Kernel(program, "diagonal_blocks");
  set_identity_ = cl::Kernel(program, "set_identity");
}

void TriangleKernel::set_identity(const Stream& stream, const DeviceMatrix& part) {
  launch(set_identity_, stream, {threads_, part.cols}, part.origin.buffer, offset_of(part), part.ld, part.rows,
         -part.diagonal);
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
