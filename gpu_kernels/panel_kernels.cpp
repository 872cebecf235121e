#include "gpu_kernels/panel_kernels.h"

namespace blastoff {
namespace {

constexpr std::string_view kLu =
#include "lu.cl.inc"
    ;
constexpr std::string_view kCholesky =
#include "cholesky.cl.inc"
    ;
constexpr std::string_view kHouseholder =
#include "householder.cl.inc"
    ;
constexpr std::string_view kQr =
#include "qr.cl.inc"
    ;

constexpr Index kSwapColumns = 4;

}  // namespace

LuKernels::LuKernels(const Device& device, Precision precision, const std::string& cache_dir) {
  ProgramText text = panel_program(device.info, precision, {kLu});
  text.options += " -DSWAP_COLS=" + std::to_string(kSwapColumns);
  threads_ = text.threads;
  const cl::Program program = build_program(device, text, cache_dir);
  factor_strip_ = cl::Kernel(program, "factor_strip");
  update_panel_ = cl::Kernel(program, "update_panel");
  swap_rows_ = cl::Kernel(program, "swap_rows");
}

void LuKernels::factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress pivots) {
  for (const Range strip : split(cols.size, kStrip)) {
    const cl_int first = as_int(cols.begin + strip.begin);
    launch(factor_strip_, strip.begin == 0 ? stream : stream.in_order(), {threads_, 1}, a.origin.buffer, a.ld,
           as_int(a.rows), first, as_int(strip.size), pivots.buffer);
    if (strip.size == cols.size) return;
    launch(update_panel_, stream.in_order(), {threads_, cols.size - strip.size}, a.origin.buffer, a.ld,
           as_int(a.rows), as_int(cols.begin), first, as_int(strip.size), pivots.buffer);
  }
}

void LuKernels::swap_rows(const Stream& stream, const DeviceMatrix& matrix, DeviceAddress pivots, Range rows,
                          bool backwards) {
  launch(swap_rows_, stream, {threads_, divide_up(matrix.cols, kSwapColumns)}, matrix.origin.buffer,
         offset_of(matrix), matrix.ld, as_int(matrix.cols), pivots.buffer, as_int(rows.begin), as_int(rows.size),
         cl_int{backwards});
}

CholeskyKernel::CholeskyKernel(const Device& device, Precision precision, const std::string& cache_dir) {
  const ProgramText text = panel_program(device.info, precision, {kCholesky});
  threads_ = text.threads;
  factor_block_ = cl::Kernel(build_program(device, text, cache_dir), "factor_block");
}

void CholeskyKernel::factor_block(const Stream& stream, const DeviceMatrix& block) {
  launch(factor_block_, stream, {threads_, 1}, block.origin.buffer, strides_of(block), as_int(block.rows));
}

QrKernels::QrKernels(const Device& device, Precision precision, const std::string& cache_dir) {
  const ProgramText text = panel_program(device.info, precision, {kHouseholder, kQr});
  threads_ = text.threads;
  const cl::Program program = build_program(device, text, cache_dir);
  factor_strip_ = cl::Kernel(program, "factor_strip");
  update_panel_ = cl::Kernel(program, "update_panel");
  unpack_ = cl::Kernel(program, "unpack_reflectors");
  set_diagonal_ = cl::Kernel(program, "set_diagonal");
}

void QrKernels::factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                             DeviceAddress scratch) {
  for (const Range strip : split(cols.size, kStrip)) {
    const cl_int first = as_int(cols.begin + strip.begin);
    launch(factor_strip_, strip.begin == 0 ? stream : stream.in_order(), {threads_, 1}, a.origin.buffer, a.ld,
           as_int(a.rows), first, as_int(strip.size), tau.buffer, scratch.buffer);
    if (strip.end() == cols.size) return;
    launch(update_panel_, stream.in_order(), {threads_, cols.size - strip.end()}, a.origin.buffer, a.ld,
           as_int(a.rows), first, tau.buffer, scratch.buffer);
  }
}

void QrKernels::unpack(const Stream& stream, const DeviceMatrix& stored, const DeviceMatrix& tau, DeviceAddress v) {
  launch(unpack_, stream, {threads_, stored.cols}, stored.origin.buffer, offset_of(stored), stored.ld,
         as_int(stored.rows), tau.origin.buffer, offset_of(tau), v.buffer);
}

void QrKernels::set_diagonal(const Stream& stream, DeviceAddress overlaps, const DeviceMatrix& tau) {
  launch(set_diagonal_, stream, {threads_, 1}, overlaps.buffer, as_int(tau.rows), tau.origin.buffer,
         offset_of(tau));
}

}  // namespace blastoff
