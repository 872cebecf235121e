#include "routines/lapack/linear.h"

#include <cmath>

#include "host/magnitudes.h"

namespace blastoff {

Workload linear_workload(double work, Use use, const HostMatrix& a, Index order, const HostMatrix& b) {
  const double a_bytes = stored_bytes(a.rows == a.cols ? a : a.with_form(Form::general));
  const double b_bytes = stored_bytes(b);
  return {.family = Family::lapack,
          .precision = a.precision,
          .rows = extent(a.rows),
          .cols = extent(b.cols + (use == Use::reads ? 0 : a.cols)),
          .depth = extent(order),
          .square_on_right = b.transposed,
          .real_work = in_reals(work, a.precision),
          .a_bytes = a_bytes,
          .b_bytes = b_bytes,
          .c_bytes = b_bytes + (use == Use::reads ? 0 : a_bytes),
          .lapack = {.steps = extent(order) / (use == Use::factors ? 1 : 4),
                     .panel_bytes = use == Use::factors ? a_bytes : 0}};
}

double elimination_work(const HostMatrix& a, Index steps) {
  const auto rows = static_cast<double>(a.rows);
  const auto cols = static_cast<double>(a.cols);
  const auto order = static_cast<double>(steps);
  return rows * cols * order - (rows + cols) * order * order / 2 + order * order * order / 3;
}

OperandStore::Inspect FiniteCheck::scan(const HostMatrix& matrix, const Block& part) {
  return [this, matrix, part](const Block& piece) {
    const Block block = piece.inside(part);
    if (is_finite(matrix.block(block))) return;
    Index seen = first_bad_column_;
    while (block.cols.begin < seen && !first_bad_column_.compare_exchange_weak(seen, block.cols.begin)) {
    }
  };
}

void FiniteCheck::require(Index end) const {
  if (first_bad_column_ < end) throw Declined(kNotFinite);
}

// The scans are over when the upload has been sent. If that fails they may still run, so they share the check.
DeviceMatrix acquire_finite(Run& run, const Operand& operand, const HostMatrix& scanned) {
  const auto check = std::make_shared<FiniteCheck>();
  const DeviceMatrix matrix =
      run.acquire(operand, [check, scan = check->scan(scanned, {})](const Block& piece) { scan(piece); });
  check->require(scanned.cols);
  return matrix;
}

Index BadPivot::info_for(const HostMatrix& matrix) const {
  for (Index i = 0; i < std::min(matrix.rows, matrix.cols); ++i) {
    if (is_bad_(load_scalar(matrix.precision, matrix.at(i, i)))) return i + 1;
  }
  return 0;
}

void BadPivot::watch(const Block& chunk, const HostMatrix& staged) {
  const Range diagonal =
      Range::between(std::max(chunk.rows.begin, chunk.cols.begin), std::min(chunk.rows.end(), chunk.cols.end()));
  if (info_ != 0 || diagonal.size == 0) return;
  const Index within = info_for(staged.block(
      {{diagonal.begin - chunk.rows.begin, diagonal.size}, {diagonal.begin - chunk.cols.begin, diagonal.size}}));
  if (within != 0) info_ = diagonal.begin + within;
}

void require_regular(const HostMatrix& triangle) {
  if (triangle.form != Form::unit_triangular && BadPivot().info_for(triangle) != 0) throw Declined(kSingular);
}

RightHandSides::RightHandSides(const HostMatrix& matrix, const BadPivot& bad_pivot) : b_(matrix) {
  b_.write = [this, &bad_pivot](const Block& block, const HostMatrix& staged) {
    if (bad_pivot.info() == 0) merge(1, staged, 0, b_.host.as_stored().block(block));
  };
}

void RightHandSides::transform(Run& run, const std::function<void(const DeviceMatrix&)>& steps) {
  // A solve is a chain of dependent kernels, and only this many columns fill the device during each.
  constexpr Index kLeastWidth = 4096;
  constexpr Index kMostBlocks = 8;
  const Index count = b_.host.cols;
  if (count == 0) return;
  for (const Range cols :
       split(count, even_part(count, std::max(kLeastWidth, count / kMostBlocks), kDiagonalBlock))) {
    steps(run.acquire(b_.col_block(cols)));
    run.write(b_, cols);
  }
}

Index RightHandSides::repeat_on_cpu(const CpuLapack& cpu, const Parameter& array, const Parameter& count) const {
  Call call = cpu.original();
  call.set_address(array, call.address(array) + (unwritten().origin - b_.host.origin));
  call.set(count, unwritten().cols);
  return cpu.run(call);
}

}  // namespace blastoff
