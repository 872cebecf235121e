#include "gpu_kernels/vector/thin_kernels.h"

#include <bit>

#include "embedded_text.h"
#include "gpu_kernels/known_answer.h"

namespace blastoff {
namespace {

// The kernels' Shape.
std::array<cl_long, 7> shape_of(const DeviceMatrix& a) {
  return {a.rows,
          a.cols,
          a.is_structured() ? stored_side(a) : 0,
          cl_long{a.is_structured() && !a.is_triangular()},
          cl_long{a.form == Form::hermitian},
          cl_long{a.form == Form::unit_triangular},
          cl_long{a.conjugated}};
}

}  // namespace

// A row of a tile is long enough to be read at full speed where A is transposed.
ThinKernels::Tiling ThinKernels::tiling_for(const DeviceInfo& device, Precision precision, bool has_products) {
  const auto allowed = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(device.max_work_group)));
  const Index threads = std::min<Index>(device.is_cpu ? 16 : 128, allowed);
  const Index rows = std::max<Index>(threads, 4);
  const Index row_bytes = device.local_memory_bytes >= Index{48} << 10 ? 256 : 128;
  const Index widest = is_complex(precision) || device.is_cpu ? 16 : 32;
  return {threads, rows, std::min({rows, Index{32}, row_bytes / element_bytes(precision)}),
          has_products ? widest : 0};
}

ProgramText ThinKernels::program_text(const DeviceInfo& device, Precision precision) const {
  ProgramText text = element_program(device, precision, {embedded::strips_cl, embedded::thin_cl});
  text.threads = tiling_.threads;
  return text.define("TILE", tiling_.rows).define("DEPTH", tiling_.depth).define("WIDEST", tiling_.widest);
}

ThinKernels::ThinKernels(const Device& device, Precision precision, const std::string& cache_dir, bool has_products)
    : tiling_(tiling_for(device.info, precision, has_products)),
      compute_units_(device.info.compute_units),
      program_(device, program_text(device.info, precision), cache_dir) {
  for (const Index width : {Index{1}, Index{4}, Index{16}, tiling_.widest}) {
    if (has_products) multiply_.try_emplace(width, program_.kernel(("multiply_" + std::to_string(width)).c_str()));
  }
  check_known_answers(device, precision);
}

Index ThinKernels::width_for(Index cols) const {
  if (cols <= 8) return cols == 1 ? 1 : 4;
  return round_up(cols, 16) % tiling_.widest == 0 ? tiling_.widest : 16;
}

// There are several waves of work-groups, so that the last matters little, as far as adding the slices stays cheap.
Index ThinKernels::slices(Index rows, Index depth, Index cols) const {
  constexpr Index kGroupsPerUnit = 24;
  constexpr Index kMostSlices = 1024;
  const Index groups = divide_up(rows, tiling_.rows) * divide_up(cols, width_for(cols));
  const Index most = std::min(kMostSlices, depth / std::max(4 * tiling_.depth, 32 * cols));
  // A slice of more tiles than this would lose accuracy.
  const Index least = std::min(kMostSlices, divide_up(depth, 256 * tiling_.depth));
  return std::max({Index{1}, least, std::min(most, kGroupsPerUnit * compute_units_ / groups)});
}

void ThinKernels::multiply_in_slices(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& x,
                                     const DeviceMatrix& y, Index slices) {
  const Index width = width_for(x.cols);
  const Index slice_depth = round_up(divide_up(a.cols, slices), tiling_.depth);
  slices = divide_up(a.cols, slice_depth);
  multiply_.at(width).launch(stream, {divide_up(a.rows, tiling_.rows) * divide_up(x.cols, width), slices},
                             a.origin.buffer, strides_of(a), shape_of(a), x.origin.buffer, strides_of(x),
                             cl_int{x.conjugated}, y.origin.buffer, strides_of(y), as_int(x.cols), slice_depth);
  if (slices == 1) return;
  const Index count = y.rows * y.cols;
  add_slices_.launch(stream.in_order(), {divide_up(count, tiling_.threads)}, y.origin.buffer, count,
                     as_int(slices));
}

// No block is inverted, because that loses accuracy on ill-conditioned triangles.
void ThinKernels::solve(const Stream& stream, const DeviceMatrix& a, const DeviceMatrix& x) {
  const Index blocks = divide_up(a.rows, tiling_.rows);
  for (Index step = 0; step < blocks; ++step) {
    solve_step_.launch(stream.in_order(), {step == 0 ? 1 : blocks - step, x.cols}, a.origin.buffer, strides_of(a),
                       shape_of(a), x.origin.buffer, strides_of(x), a.lower ? step : blocks - 1 - step,
                       cl_int{step == 0});
  }
}

// Y = A X in two slices, and then inverse(A) Y = X. A is a triangle of a little over one tile, and then its
// adjoint.
void ThinKernels::check_known_answers(const Device& device, Precision precision) {
  TestBench bench(device, precision);
  const Index order = tiling_.rows + 3;
  const TestMatrix full = bench.small_integers(order, order, 1);
  const TestMatrix lower(
      order, order, [&](Index row, Index col) { return row > col ? full(row, col) : Scalar(row == col ? 1 : 0); });
  const DeviceMatrix stored = bench.upload(lower).with_form(Form::triangular, true);
  if (multiply_.empty()) {
    const TestMatrix given = bench.small_integers(order, 1, 2);
    const DeviceMatrix y = bench.upload(lower * (lower.adjoint() * given));
    solve(bench.stream(), stored, y);
    solve(bench.stream(), stored.adjoint(), y);
    require_equal(bench.download(y), given);
  }
  bool is_adjoint = false;
  for (const auto& [width, kernel] : multiply_) {
    const TestMatrix given = bench.small_integers(order, width, 2);
    const DeviceMatrix a = is_adjoint ? stored.adjoint() : stored;
    const DeviceMatrix y = bench.zeros(order, 2 * width).col_block({0, width});
    multiply_in_slices(bench.stream(), a, bench.upload(given), y, 2);
    require_equal(bench.download(y), (is_adjoint ? lower.adjoint() : lower) * given);
    solve(bench.stream(), a, y);
    require_equal(bench.download(y), given);
    is_adjoint = !is_adjoint;
  }
}

}  // namespace blastoff
