#include "gpu_kernels/panel/qr_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

// One work-group takes longer over a column of this many rows than a launch for each column does.
constexpr Index kLeastTallRows = 4096;
constexpr Index kMostRowBlocks = 64;

// At least the size of tall_qr.cl's Handover, and of the column that follows it.
Index handover_bytes(Precision precision, Index rows) {
  return (5 * kMostRowBlocks + kDiagonalBlock * (kMostRowBlocks + 1) + rows) * element_bytes(precision);
}

ProgramText qr_program(const DeviceInfo& device, Precision precision) {
  return strip_program(device, precision, {embedded::householder_cl, embedded::qr_cl, embedded::tall_qr_cl})
      .define("ROW_BLOCKS", kMostRowBlocks);
}

}  // namespace

QrKernels::QrKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, qr_program(device.info, precision), cache_dir) {
  // The known answer: R^H R = A^H A.
  TestBench bench(device, precision);
  const TestMatrix given = bench.small_integers(4 * kTestOrder, kTestOrder, 0);
  const DeviceAddress tau = bench.zeros(kTestOrder, 1).origin;
  const Index bytes = handover_bytes(precision, given.rows);
  const Scratch scratch{bench.zeros(bytes), bench.zeros(bytes)};
  for (const auto factor : {&QrKernels::factor_by_strips, &QrKernels::factor_by_row_blocks}) {
    const DeviceMatrix a = bench.upload(given);
    (this->*factor)(bench.stream(), a, {0, kTestOrder}, tau, scratch);
    const TestMatrix r_adjoint = bench.download(a).adjoint().lower_triangle();
    require_equal(r_adjoint * r_adjoint.adjoint(), given.adjoint() * given, 0.05);
  }
}

Index QrKernels::scratch_bytes(Precision precision, Index rows) {
  return rows < kLeastTallRows ? kStrip * kStrip * element_bytes(precision) : handover_bytes(precision, rows);
}

void QrKernels::factor_panel(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                             const Scratch& scratch) {
  if (a.rows - cols.begin < kLeastTallRows) return factor_by_strips(stream, a, cols, tau, scratch);
  factor_by_row_blocks(stream, a, cols, tau, scratch);
}

void QrKernels::factor_by_row_blocks(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                                     const Scratch& scratch) {
  // With two or more, the known answer checks the sums over blocks.
  const Index blocks = std::clamp<Index>(divide_up(a.rows - cols.begin, program_.threads), 2, kMostRowBlocks);
  auto [given, left] = scratch;
  for (Index j = 0; j <= cols.size; ++j) {
    const Index sets = std::max<Index>(1, divide_up(cols.size - j - 1, kStrip - 1));
    reflect_tall_panel_.launch(j == 0 ? stream : stream.in_order(), {blocks, sets}, a.origin.buffer, a.ld,
                               as_int(a.rows), as_int(cols.begin), as_int(cols.size), as_int(j), tau.buffer,
                               given.buffer, left.buffer);
    std::swap(given, left);
  }
}

void QrKernels::factor_by_strips(const Stream& stream, const DeviceMatrix& a, Range cols, DeviceAddress tau,
                                 const Scratch& scratch) {
  const cl_mem overlaps = scratch.front().buffer;
  for (const Range strip : split(cols.size, kStrip)) {
    const cl_int first = as_int(cols.begin + strip.begin);
    factor_strip_.launch(strip.begin == 0 ? stream : stream.in_order(), {1}, a.origin.buffer, a.ld, as_int(a.rows),
                         first, as_int(strip.size), tau.buffer, overlaps);
    if (strip.end() == cols.size) return;
    update_panel_.launch(stream.in_order(), {cols.size - strip.end()}, a.origin.buffer, a.ld, as_int(a.rows), first,
                         tau.buffer, overlaps);
  }
}

void QrKernels::unpack(const Stream& stream, const DeviceMatrix& stored, const DeviceMatrix& tau, DeviceAddress v) {
  unpack_.launch(stream, {stored.cols}, stored.origin.buffer, offset_of(stored), stored.ld, as_int(stored.rows),
                 tau.origin.buffer, offset_of(tau), v.buffer);
}

void QrKernels::set_diagonal(const Stream& stream, DeviceAddress overlaps, const DeviceMatrix& tau) {
  set_diagonal_.launch(stream, {1}, overlaps.buffer, as_int(tau.rows), tau.origin.buffer, offset_of(tau));
}

}  // namespace blastoff
