#include "steps/factorizers.h"

namespace blastoff {
namespace {

struct Recursion {
  Traffic& traffic;
  std::function<void(Range cols)> factor_panel;
  // Brings later columns up to date with factored ones.
  std::function<void(Range factored, Range later)> update;
  // If set, the other way round. No column is then final before the end.
  std::function<void(Range earlier, Range factored)> revisit{};

  void run(const DeviceMatrix& a) const {
    const Range square{0, std::min(a.rows, a.cols)};
    factor(square);
    if (square.end() < a.cols) {
      traffic.need_columns(a.cols);
      update(square, Range::between(square.end(), a.cols));
    }
    traffic.finished_columns(a.cols);
  }

  void factor(Range cols) const {
    if (cols.size <= kDiagonalBlock) {
      traffic.need_columns(cols.end());
      factor_panel(cols);
      if (!revisit) traffic.finished_columns(cols.end());
      return;
    }
    const Range left{cols.begin, round_up(divide_up(cols.size, 2), kDiagonalBlock)};
    const Range right = Range::between(left.end(), cols.end());
    factor(left);
    traffic.need_columns(right.end());
    update(left, right);
    factor(right);
    if (revisit) revisit(left, right);
  }
};

}  // namespace

void factor_lu(Resident& resident, LuKernels& kernels, const DeviceMatrix& a, DeviceAddress pivots,
               DeviceAddress mail, Traffic& traffic) {
  const auto swap = [&](Range cols, Range factored) {
    kernels.swap_rows(resident.next(), a.col_block(cols), pivots, factored, false);
  };
  const auto update = [&](Range factored, Range later) {
    const Range below = Range::between(factored.end(), a.rows);
    swap(later, factored);
    resident.solve(unit_lower_of(a.square(factored)), a.block({factored, later}));
    resident.multiply(a.block({below, factored}), a.block({factored, later}), a.block({below, later}),
                      Accumulate::subtract);
  };
  Recursion{traffic, [&](Range cols) { kernels.factor_panel(resident.next(), a, cols, pivots, mail); }, update,
            swap}
      .run(a);
}

void factor_cholesky(Resident& resident, CholeskyKernel& kernel, const DeviceMatrix& a, Traffic& traffic) {
  const auto factor_panel = [&](Range cols) {
    kernel.factor_block(resident.next(), a.square(cols));
    const DeviceMatrix below = a.block({Range::between(cols.end(), a.rows), cols}).with_form(Form::general);
    if (below.rows > 0) resident.solve(a.square(cols).conjugate(), below.transpose());
  };
  const auto update = [&](Range factored, Range later) {
    const Range below = Range::between(later.begin, a.rows);
    resident.multiply(a.block({below, factored}), a.block({later, factored}).adjoint(), a.block({below, later}),
                      Accumulate::subtract);
  };
  Recursion{traffic, factor_panel, update}.run(a);
}

void factor_qr(Reflectors& reflectors, const DeviceMatrix& a, Traffic& traffic) {
  const auto update = [&](Range factored, Range later) { reflectors.apply(factored, true, a.col_block(later)); };
  Recursion{traffic, [&](Range cols) { reflectors.make(cols); }, update}.run(a);
}

}  // namespace blastoff
