#include "gpu_kernels/triangular/triangle_kernel.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

// As many as a work-item has registers for.
Index columns_per_group(Precision precision) { return precision == Precision::z ? 8 : 16; }
// A larger solve saves launches, but leaves less of the arithmetic to the multiply kernel.
Index most_threads(Precision precision) { return precision == Precision::s ? 256 : 128; }

}  // namespace

TriangleKernel::TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir) {
  ProgramText text = panel_program(device.info, precision, {embedded::triangles_cl, embedded::substitution_cl});
  threads_ = text.threads = std::min(text.threads, most_threads(precision));
  text.options +=
      " -DCOLS=" + std::to_string(columns_per_group(precision)) + " -DORDER=" + std::to_string(solve_order());
  const cl::Program program = build_program(device, text, cache_dir);
  multiply_ = cl::Kernel(program, "multiply_blocks");
  substitute_ = cl::Kernel(program, "substitute");
  set_identity_ = cl::Kernel(program, "set_identity");
  check_known_answer(device, *this, precision);
}

void TriangleKernel::set_identity(const Stream& stream, const DeviceMatrix& part) {
  launch(set_identity_, stream, {threads_, part.cols}, part.origin.buffer, offset_of(part), part.ld, part.rows,
         -part.diagonal);
}

cl::Event TriangleKernel::run(cl::Kernel& kernel, const Stream& stream, const DeviceMatrix& a,
                              const DeviceMatrix& b, const DeviceMatrix& c, Index blocks) const {
  return launch(kernel, stream, {threads_, divide_up(b.cols, columns_per_group(b.precision)), blocks},
                a.origin.buffer, strides_of(a), b.origin.buffer, strides_of(b), c.origin.buffer, strides_of(c),
                a.rows, b.cols, cl_int{a.lower}, cl_int{a.form == Form::unit_triangular}, cl_int{a.conjugated});
}

}  // namespace blastoff
