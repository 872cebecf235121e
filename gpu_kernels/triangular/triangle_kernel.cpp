#include "gpu_kernels/triangular/triangle_kernel.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

// A work-item has registers for this many columns.
Index columns_per_group(Precision precision) { return precision == Precision::z ? 8 : 16; }

ProgramText triangle_program(const DeviceInfo& device, Precision precision) {
  ProgramText text = strip_program(device, precision, {embedded::triangles_cl, embedded::substitution_cl});
  // A larger solve saves launches, but leaves less of the arithmetic to the multiply kernel.
  text.threads = std::min<Index>(text.threads, precision == Precision::s ? 256 : 128);
  return text.define("COLS", columns_per_group(precision)).define("ORDER", solve_order_for(text.threads));
}

}  // namespace

TriangleKernel::TriangleKernel(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, triangle_program(device.info, precision), cache_dir) {
  // The known answer: X = A B, and then inverse(A) X = B.
  TestBench bench(device, precision);
  const TestMatrix lower = bench.lower_factor();
  const TestMatrix given = bench.small_integers(kTestOrder, kTestOrder, 1);
  const DeviceMatrix a = bench.upload(lower).with_form(Form::triangular, true);
  const DeviceMatrix x = bench.zeros(kTestOrder, kTestOrder);
  multiply(bench.stream(), a, bench.upload(given), x);
  require_equal(bench.download(x), lower * given);
  solve(bench.stream(), a, x, x);
  require_equal(bench.download(x), given);
}

void TriangleKernel::set_identity(const Stream& stream, const DeviceMatrix& part) {
  set_identity_.launch(stream, {part.cols}, part.origin.buffer, offset_of(part), part.ld, part.rows,
                       -part.diagonal);
}

cl::Event TriangleKernel::run(Kernel& kernel, const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& b,
                              const DeviceMatrix& c, Index blocks) {
  return kernel.launch(stream, {divide_up(b.cols, columns_per_group(b.precision)), blocks}, a.origin.buffer,
                       strides_of(a), b.origin.buffer, strides_of(b), c.origin.buffer, strides_of(c), a.rows,
                       b.cols, cl_int{a.lower}, cl_int{a.form == Form::unit_triangular}, cl_int{a.conjugated});
}

}  // namespace blastoff
