#include "gpu_kernels/panel/panel_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

constexpr Index kSwapColumns = 4;
// lu_in_registers.cl gives a work-item half of the 128 registers that it can have in a group of this size.
constexpr Index kRegisterThreads = 512;
constexpr Index kBytesInRegisters = 256;

}  // namespace

LuKernels::LuKernels(const Device& device, Precision precision, const std::string& cache_dir) {
  ProgramText text = panel_program(device.info, precision, {embedded::pivots_cl, embedded::lu_cl});
  text.options += " -DSWAP_COLS=" + std::to_string(kSwapColumns);
  threads_ = text.threads;
  const cl::Program program = build_program(device, text, cache_dir);
  factor_strip_ = cl::Kernel(program, "factor_strip");
  update_panel_ = cl::Kernel(program, "update_panel");
  swap_rows_ = cl::Kernel(program, "swap_rows");

  check_known_answer(device, *this, precision, threads_ + kDiagonalBlock);

  // PoCL's CPUs would gain nothing.
  if (device.info.max_work_group < kRegisterThreads || device.info.is_pocl()) return;
  try {
    build_register_kernel(device, precision, cache_dir);
    check_known_answer(device, *this, precision, std::min<Index>(most_groups_, 3) * rows_per_group_);
  } catch (const std::bad_alloc&) {
    throw;  // The kernel is not to blame.
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) throw;
    rows_per_group_ = 0;  // Strips do the same, more slowly.
  }
}

void LuKernels::build_register_kernel(const Device& device, Precision precision, const std::string& cache_dir) {
  const Index parts = kDiagonalBlock * element_bytes(precision) / kBytesInRegisters;
  ProgramText text = strip_program(device.info, precision, {embedded::pivots_cl, embedded::lu_in_registers_cl});
  text.threads = kRegisterThreads;
  text.options += " -DPARTS=" + std::to_string(parts);
  factor_in_registers_ = cl::Kernel(build_program(device, text, cache_dir), "factor_in_registers");
  rows_per_group_ = kRegisterThreads / parts;
  // Only these devices are known to run a group on each compute unit at once, and to pass their stores on.
  if (device.info.nvidia_generation >= 7) most_groups_ = std::min(device.info.compute_units, kRegisterThreads);
  const Index mailbox_words = 4 + kDiagonalBlock * element_bytes(precision) / 4;
  mail_bytes_ += 2 * most_groups_ * mailbox_words * Index{sizeof(cl_ulong)};
}

void LuKernels::factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress pivots,
                             DeviceAddress mail) {
  if (const Index rows = a.rows - cols.begin; rows <= rows_per_group_ * most_groups_) {
    launch(factor_in_registers_, stream, {kRegisterThreads, divide_up(rows, rows_per_group_)}, a.origin.buffer,
           a.ld, as_int(a.rows), as_int(cols.begin), as_int(cols.size), pivots.buffer, mail.buffer);
    return;
  }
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
         offset_of(matrix), matrix.ld, as_int(matrix.rows), as_int(matrix.cols), pivots.buffer, as_int(rows.begin),
         as_int(rows.size), cl_int{backwards});
}

CholeskyKernel::CholeskyKernel(const Device& device, Precision precision, const std::string& cache_dir) {
  const ProgramText text = panel_program(device.info, precision, {embedded::cholesky_cl});
  threads_ = text.threads;
  factor_block_ = cl::Kernel(build_program(device, text, cache_dir), "factor_block");
  check_known_answer(device, *this, precision);
}

void CholeskyKernel::factor_block(const Stream& stream, const DeviceMatrix& block) {
  launch(factor_block_, stream, {threads_, 1}, block.origin.buffer, strides_of(block), as_int(block.rows));
}

QrKernels::QrKernels(const Device& device, Precision precision, const std::string& cache_dir) {
  const ProgramText text = householder_program(device.info, precision, embedded::qr_cl);
  threads_ = text.threads;
  const cl::Program program = build_program(device, text, cache_dir);
  factor_strip_ = cl::Kernel(program, "factor_strip");
  update_panel_ = cl::Kernel(program, "update_panel");
  unpack_ = cl::Kernel(program, "unpack_reflectors");
  set_diagonal_ = cl::Kernel(program, "set_diagonal");
  check_known_answer(device, *this, precision);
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
