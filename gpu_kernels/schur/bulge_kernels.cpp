#include "gpu_kernels/schur/bulge_kernels.h"

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

constexpr Index kLinesPerGroup = 32;
constexpr Index kMostChasingThreads = 256;

// A window takes under 32 KiB, which is all the local memory that OpenCL promises. The moves are at least one more
// than three times the bulges, so that the windows of two chains stay apart.
struct Chain {
  Index bulges;
  Index moves;
};
Chain chain_for(Precision precision) { return precision == Precision::z ? Chain{6, 23} : Chain{9, 32}; }

ProgramText bulge_program(const DeviceInfo& device, Precision precision) {
  ProgramText text = strip_program(device, precision, {embedded::householder_cl, embedded::bulges_cl});
  text.threads = std::min(text.threads, kMostChasingThreads);
  const auto [bulges, moves] = chain_for(precision);
  return text.define("BULGES", bulges).define("MOVES", moves).define("LINES", kLinesPerGroup);
}

}  // namespace

BulgeKernels::BulgeKernels(const Device& device, Precision precision, const std::string& cache_dir)
    : program_(device, bulge_program(device.info, precision), cache_dir) {
  // The known answer: a sweep takes Z = I and H to Z and Z^H H Z. Z's first column is along that of H^4, because
  // the shifts are zeros. H's last row and column are not active.
  constexpr Index n = kTestOrder;
  constexpr Index kShifts = 4;
  TestBench bench(device, precision);
  const TestMatrix integers = bench.small_integers(n, n, 0);
  const TestMatrix given(n, n, [&](Index row, Index col) {
    return row <= col ? integers(row, col) : Scalar(row == col + 1 && row < n - 1 ? 4 : 0);
  });
  const DeviceMatrix both = bench.upload(TestMatrix(
      2 * n, n, [&](Index row, Index col) { return row >= n ? given(row - n, col) : Scalar(row == col ? 1 : 0); }));
  const DeviceMatrix shifts = gapless(bench.zeros(2 * kShifts, 1).origin, complex_of(precision), kShifts, 1);
  sweep(bench.stream(),
        {both.row_block({n, n}), {0, n - 1}, -n, n, shifts, bench.zeros(scratch_bytes(precision, kShifts))});

  const TestMatrix found = bench.download(both);
  const TestMatrix z(n, n, std::cref(found));
  const TestMatrix h(n, n, [&](Index row, Index col) { return row <= col + 1 ? found(n + row, col) : 0; });
  require_equal(z.adjoint() * given * z, h, 0.01);
  const TestMatrix power = z.adjoint() * (given * given) * (given * given);
  for (Index row = 1; row < n; ++row) require_equal(power(row, 0) / power(0, 0), 0, 0.001);
}

Index BulgeKernels::scratch_bytes(Precision precision, Index shift_count) {
  const auto [bulges, moves] = chain_for(precision);
  return round_up(shift_count / 2, bulges) * moves * 3 * element_bytes(precision);
}

void BulgeKernels::sweep(const Stream& stream, const Sweep& sweep) {
  const DeviceMatrix& h = sweep.h;
  const auto [bulges, moves] = chain_for(h.precision);
  const Index bulge_count = sweep.shifts.rows / 2;
  const Index chains = divide_up(bulge_count, bulges);
  const Index rounds = divide_up(sweep.active.size - 1 + 3 * (bulges - 1), moves) + 2 * (chains - 1);
  for (Index round = 0; round < rounds; ++round) {
    const auto launch = [&](Kernel& kernel, const Stream& after, Grid grid, auto... rest) {
      kernel.launch(after, grid, h.origin.buffer, offset_of(h), h.ld, as_int(sweep.active.begin),
                    as_int(sweep.active.end()), as_int(round), rest...);
    };
    launch(chase_bulges_, round == 0 ? stream : stream.in_order(), {chains}, sweep.shifts.origin.buffer,
           as_int(bulge_count), sweep.scratch.buffer);
    // The columns beside one chain cross the rows above another, so they cannot share a launch.
    const Index first_chain_at = std::min(sweep.active.begin + round * moves, sweep.active.end());
    const Index last_chain_at =
        sweep.active.begin + std::clamp<Index>((round - 2 * (chains - 1)) * moves, 0, sweep.active.size);
    const auto apply = [&](Index lines, bool to_rows, Index limit) {
      if (lines > 0)
        launch(apply_moves_, stream.in_order(), {divide_up(lines, kLinesPerGroup), chains}, sweep.scratch.buffer,
               cl_int{to_rows}, as_int(limit));
    };
    apply(sweep.end_col - last_chain_at, false, sweep.end_col);
    apply(first_chain_at - sweep.first_row, true, sweep.first_row);
  }
}

}  // namespace blastoff
