#include "gpu_kernels/panel/lu_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

constexpr Index kSwapColumns = 4;
// lu_in_registers.cl gives a work-item half of the 128 registers that it can have in a group of this size.
constexpr Index kRegisterThreads = 512;
constexpr Index kBytesInRegisters = 256;

// A = L U with U = L^H, turned upside down so that every pivot comes from the far end.
void check_known_answer(const Device& device, LuKernels& kernels, Precision precision, Index rows) {
  TestBench bench(device, precision);
  const TestMatrix lower = bench.lower_factor();
  const TestMatrix upright = bench.lower_factor(rows) * lower.adjoint();
  const DeviceMatrix a =
      bench.upload({rows, kTestOrder, [&](Index row, Index col) { return upright(rows - 1 - row, col); }});
  const DeviceAddress pivots = bench.zeros(kTestOrder * sizeof(cl_int));
  kernels.factor_panel(bench.stream(), a, {0, kTestOrder}, pivots, bench.zeros(kernels.mail_bytes()));
  const TestMatrix factors = bench.download(a);
  require_equal(factors.lower_triangle(), lower);
  require_equal(factors.adjoint().lower_triangle(), lower);
}

}  // namespace

LuKernels::LuKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device,
               strip_program(device.info, precision, {embedded::pivots_cl, embedded::lu_cl})
                   .define("SWAP_COLS", kSwapColumns),
               cache_dir) {
  check_known_answer(device, *this, precision, program_.threads + kDiagonalBlock);

  // PoCL's CPUs would gain nothing from the register kernel.
  if (device.info.max_work_group < kRegisterThreads || device.info.is_pocl()) return;
  try {
    build_register_kernel(device, precision, cache_dir);
    check_known_answer(device, *this, precision, std::min<Index>(most_groups_, 3) * rows_per_group_);
  } catch (const std::exception& error) {
    if (is_out_of_host_or_device_memory(error)) throw;
    rows_per_group_ = 0;  // The strip kernels do the same work, more slowly.
  }
}

void LuKernels::build_register_kernel(const Device& device, Precision precision, const std::string& cache_dir) {
  const Index parts = kDiagonalBlock * element_bytes(precision) / kBytesInRegisters;
  ProgramText text = strip_program(device.info, precision, {embedded::pivots_cl, embedded::lu_in_registers_cl});
  text.threads = kRegisterThreads;
  factor_in_registers_ = Program(device, text.define("PARTS", parts), cache_dir).kernel("factor_in_registers");
  rows_per_group_ = kRegisterThreads / parts;
  // Only these devices are known to run a group on each compute unit at once, and to pass their stores on.
  if (device.info.nvidia_generation >= 7) most_groups_ = std::min(device.info.compute_units, kRegisterThreads);
  const Index mailbox_words = 4 + kDiagonalBlock * element_bytes(precision) / 4;
  mail_bytes_ += 2 * most_groups_ * mailbox_words * Index{sizeof(cl_ulong)};
}

void LuKernels::factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress pivots,
                             DeviceAddress mail) {
  if (const Index rows = a.rows - cols.begin; rows <= rows_per_group_ * most_groups_) {
    factor_in_registers_.launch(stream, {divide_up(rows, rows_per_group_)}, a.origin.buffer, a.ld, as_int(a.rows),
                                as_int(cols.begin), as_int(cols.size), pivots.buffer, mail.buffer);
    return;
  }
  for (const Range strip : split(cols.size, kStrip)) {
    const cl_int first = as_int(cols.begin + strip.begin);
    factor_strip_.launch(strip.begin == 0 ? stream : stream.in_order(), {1}, a.origin.buffer, a.ld, as_int(a.rows),
                         first, as_int(strip.size), pivots.buffer);
    if (strip.size == cols.size) return;
    update_panel_.launch(stream.in_order(), {cols.size - strip.size}, a.origin.buffer, a.ld, as_int(a.rows),
                         as_int(cols.begin), first, as_int(strip.size), pivots.buffer);
  }
}

void LuKernels::swap_rows(const Stream& stream, const DeviceMatrix& matrix, DeviceAddress pivots, Range rows,
                          bool backwards) {
  swap_rows_.launch(stream, {divide_up(matrix.cols, kSwapColumns)}, matrix.origin.buffer, offset_of(matrix),
                    matrix.ld, as_int(matrix.rows), as_int(matrix.cols), pivots.buffer, as_int(rows.begin),
                    as_int(rows.size), cl_int{backwards});
}

}  // namespace blastoff
