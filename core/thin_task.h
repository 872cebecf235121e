#pragma once

#include "core/integers.h"
#include "core/keeping.h"
#include "core/update.h"

namespace blastoff {

// A large matrix that is only read, and a few vectors. Such a call is bound by the reading of the matrix, and has
// kernels of its own. Whether a call is thin depends on its shape alone.
struct ThinTask {
  static constexpr Index kMostProductColumns = 64;
  static constexpr Index kMostSolveColumns = 16;

  // A product is Y = alpha * A * X + beta * Y. A solve is Y = inverse(A) * alpha * X, and then the same with
  // `second_triangle`. X may be Y.
  HostMatrix a{};
  HostMatrix x{};
  HostMatrix y{};
  Scalar alpha = 1;
  Scalar beta = 0;
  bool is_solve = false;

  // For LAPACK's solves. Both triangles are views of A's memory.
  std::optional<HostMatrix> first_triangle{};  // In place of A.
  std::optional<HostMatrix> second_triangle{};
  // getrf's exchanges of rows are made in X before the solve, or undone in Y after it.
  std::optional<Integers> pivots{};
  bool undoes_pivots = false;

  bool is_thin() const {
    constexpr double kLeastRatio = 16;  // Of the matrix to the vectors, whose transfers nothing overlaps.
    constexpr double kMostOutputBytes = 12 << 20;
    const auto bytes = [](const HostMatrix& matrix) {
      return stored_elements(matrix.with_form(Form::general)) *
             static_cast<double>(element_bytes(matrix.precision));
    };
    return y.cols > 0 && y.cols <= (is_solve ? kMostSolveColumns : kMostProductColumns) && alpha != 0.0 &&
           !x.is_structured() && !y.is_structured() && is_large_enough_to_keep(a) &&
           bytes(a) >= kLeastRatio * (bytes(x) + bytes(y)) && bytes(y) <= kMostOutputBytes;
  }
  std::optional<ThinTask> if_thin() const { return is_thin() ? std::optional(*this) : std::nullopt; }
};

inline std::optional<ThinTask> as_thin(const Update& update) {
  if (update.second) return {};
  const Update tall = update.c.rows < update.c.cols ? update.transpose() : update;
  return ThinTask{tall.a, tall.b, tall.c, tall.alpha, tall.beta}.if_thin();
}

inline std::optional<ThinTask> as_thin(const Solve& solve) {
  return ThinTask{.a = solve.a, .x = solve.b, .y = solve.b, .alpha = solve.alpha, .is_solve = true}.if_thin();
}

inline std::optional<ThinTask> as_thin(const Batches& /*batches*/) { return {}; }

}  // namespace blastoff
