#pragma once

#include <functional>

#include "gpu_kernels/program.h"

namespace blastoff {

// How a matrix comes and goes while the device factors it. By default it stays there.
struct Traffic {
  std::function<void(Range cols)> on_needed = [](Range) {};
  std::function<void(Range cols)> on_final = [](Range) {};
};

// The recursion over columns that LU, Cholesky and QR share.
//
// Halving keeps nearly all of the arithmetic in large products. It also leaves the right half untouched until the
// left is done, so the device starts on the first panel while the others are still on their way.
struct Halving {
  const Traffic& traffic;
  std::function<void(Range cols)> factor_panel;
  // Brings later columns up to date with factored columns.
  std::function<void(Range factored, Range later)> update_later;
  // If set, brings earlier columns up to date too. No column is then final before the end.
  std::function<void(Range earlier, Range factored)> update_earlier{};
  Index needed_end = 0;
  Index final_end = 0;

  void factor(const DeviceMatrix& a) {
    const Range square{0, std::min(a.rows, a.cols)};
    factor_columns(square);
    if (square.end() < a.cols) {
      need_up_to(a.cols);
      update_later(square, Range::between(square.end(), a.cols));
    }
    finish_up_to(a.cols);
  }

 private:
  void factor_columns(Range cols) {
    if (cols.size <= kDiagonalBlock) {
      need_up_to(cols.end());
      factor_panel(cols);
      if (!update_earlier) finish_up_to(cols.end());
      return;
    }
    const Range left{cols.begin, round_up(divide_up(cols.size, 2), kDiagonalBlock)};
    const Range right = Range::between(left.end(), cols.end());
    factor_columns(left);
    need_up_to(right.end());
    update_later(left, right);
    factor_columns(right);
    if (update_earlier) update_earlier(left, right);
  }

  void need_up_to(Index end) {
    if (end > needed_end) traffic.on_needed(Range::between(needed_end, end));
    needed_end = std::max(needed_end, end);
  }

  void finish_up_to(Index end) {
    if (end > final_end) traffic.on_final(Range::between(final_end, end));
    final_end = end;
  }
};

}  // namespace blastoff
