#pragma once

#include "core/routines.h"

namespace blastoff {

// The values are CBLAS's. A flag holds whatever the caller passed, so it may be none of them.
enum class Layout : int { row_major = 101, column_major = 102 };
enum class Transpose : int { none = 111, transpose = 112, conjugate_transpose = 113 };

// A call's arguments by meaning, free of spelling and integer width. They have not been checked.
struct Call {
  RoutineId routine{};
  Layout layout = Layout::column_major;
  Transpose trans_a = Transpose::none;
  Transpose trans_b = Transpose::none;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index lda = 0;
  Index ldb = 0;
  Index ldc = 0;
  const void* alpha = nullptr;
  const void* beta = nullptr;
  void* a = nullptr;
  void* b = nullptr;
  void* c = nullptr;
};

// The work of a call is its count of multiply-adds, in the call's own precision.
constexpr double gemm_work(double m, double n, double k) { return m * n * k; }

// With default settings no smaller call is offloaded, so the shim forwards those without loading the engine.
inline constexpr double kDefaultLeastWork = gemm_work(1024, 1024, 1024);

}  // namespace blastoff
