#include "gpu_kernels/panel/reduction_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

constexpr Index kCopyTile = 32;

}  // namespace

ReductionKernels::ReductionKernels(const Device& device, Precision precision, const std::string& cache_dir) {
  ProgramText text = householder_program(device.info, precision, embedded::reduction_cl);
  threads_ = text.threads;
  rows_per_group_ = std::clamp<Index>(threads_ / 4, 1, 32);
  text.options += " -DROWS=" + std::to_string(rows_per_group_) + " -DSIDE=" + std::to_string(kCopyTile);
  const cl::Program program = build_program(device, text, cache_dir);
  start_ = cl::Kernel(program, "start");
  column_dots_ = cl::Kernel(program, "column_dots");
  reflect_ = cl::Kernel(program, "reflect");
  copy_ = cl::Kernel(program, "copy");
  check_known_answer(device, *this, precision);
}

void ReductionKernels::start(const Stream& stream, const DeviceMatrix& m, Index top, const DeviceMatrix& x,
                             const DeviceMatrix& diagonal) {
  launch(start_, stream, {threads_, 1}, m.origin.buffer, as_int(m.rows), as_int(top), x.origin.buffer, offset_of(x),
         offset_of(diagonal));
}

void ReductionKernels::step(const Stream& stream, const Step& step) {
  const auto& [m, adjoint, p, q, count, j, top, x, next, dots, beta, tau, diagonal] = step;
  const Index n = m.rows;
  launch(column_dots_, stream, {threads_, std::max<Index>(1, divide_up(n + count - j - 1, kStrip))},
         m.origin.buffer, as_int(n), p.buffer, as_int(count), as_int(j), as_int(top), x.origin.buffer, offset_of(x),
         offset_of(next), offset_of(dots));
  launch(reflect_, stream.in_order(), {threads_, divide_up(n - j, rows_per_group_)}, m.origin.buffer,
         adjoint.buffer, as_int(n), p.buffer, q.buffer, as_int(count), as_int(j), as_int(top),
         cl_int{adjoint.buffer == m.origin.buffer}, x.origin.buffer, offset_of(x), offset_of(next), offset_of(dots),
         offset_of(beta), offset_of(tau), offset_of(diagonal));
}

void ReductionKernels::copy(const Stream& stream, const DeviceMatrix& from, const DeviceMatrix& to,
                            const Gather& gather, int exponent) {
  std::array<cl_long, 3> strides = strides_of(from);
  for (cl_long& stride : strides) stride *= reals_per_element(from.precision);
  const cl_int stored_side = from.lower ? -1 : 1;
  launch(copy_, stream, {threads_, divide_up(to.rows, kCopyTile) * divide_up(to.cols, kCopyTile)},
         from.origin.buffer, strides, cl_int{is_complex(from.precision)}, cl_int{from.conjugated},
         from.is_structured() ? stored_side : 0, cl_int{from.form == Form::hermitian}, cl_int{exponent},
         gather.rows.buffer, gather.cols.buffer, to.origin.buffer, offset_of(to), to.ld, to.rows, to.cols);
}

}  // namespace blastoff
