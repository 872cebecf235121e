// What the drivers for linear equations have in common.
#pragma once

#include "routines/lapack/driver.h"
#include "routines/lapack/trial_input.h"

namespace blastoff {

inline constexpr const char* kNotFinite = "the input has NaN or infinity";
inline constexpr const char* kNeedsScaling = "the input needs scaling";
inline constexpr const char* kSingular = "the matrix is singular";

// What a call does with A.
enum class Use { reads, overwrites, factors };
// `order` counts the pivots or reflectors, and `b` is the right-hand sides.
Workload linear_workload(double work, Use use, const HostMatrix& a, Index order, const HostMatrix& b = {});

// The multiply-adds of that many steps of Gaussian elimination on A. Cholesky takes half, and QR twice as many.
double elimination_work(const HostMatrix& a, Index steps);
// The multiply-adds of one solve with a triangle.
inline double substitution_work(Index order, const HostMatrix& b) {
  return static_cast<double>(order) * static_cast<double>(order) * static_cast<double>(b.cols) / 2;
}

// Sets a column-major matrix to zero, whatever it held.
void clear(const HostMatrix& matrix);

// Inverses and blocks of reflectors are multiplied with the zeros beside their triangles, where an infinity would
// spread further than in LAPACK. So their input is scanned as it goes up.
class FiniteCheck {
 public:
  // Scans `part` of `matrix`, which is the operand's view.
  OperandStore::Inspect scan(const HostMatrix& matrix, const Block& part);
  // Throws Declined unless the columns before `end` were finite.
  void require(Index end) const;

 private:
  std::atomic<Index> first_bad_column_{std::numeric_limits<Index>::max()};
};
// `scanned` is the operand's view, in the form that says which of its elements count.
DeviceMatrix acquire_finite(Run& run, const Operand& operand, const HostMatrix& scanned);

// The first element of a diagonal that makes `info` positive.
class BadPivot {
 public:
  using Test = bool (*)(Scalar);
  static bool is_zero(Scalar pivot) { return pivot == 0.0; }
  explicit BadPivot(Test is_bad = is_zero) : is_bad_(is_bad) {}

  // The `info` for the diagonal of that matrix.
  Index info_for(const HostMatrix& matrix) const;
  // Sees each chunk of the factors as it comes back.
  void watch(const Block& chunk, const HostMatrix& staged);
  Index info() const { return info_; }

 private:
  Test is_bad_;
  std::atomic<Index> info_{0};
};
// Throws Declined if a triangle that must be regular is not. LAPACK then returns at once.
void require_regular(const HostMatrix& triangle);

// Columns that a call transforms one by one, in place.
class RightHandSides {
 public:
  explicit RightHandSides(const HostMatrix& matrix) : b_(matrix) {}
  // They stay as they are if the factors turn out to have a bad pivot.
  RightHandSides(const HostMatrix& matrix, const BadPivot& bad_pivot);

  const HostMatrix& host() const { return b_.host; }
  void plan(StepPlan& plan) { b_.plan(plan.memory); }
  // Takes blocks of them up, through the steps, and back.
  void transform(Run& run, const std::function<void(const DeviceMatrix&)>& steps);

  // Solving for them with one or two triangles of A.
  ThinTask solved_by(const HostMatrix& a, const HostMatrix& first,
                     const std::optional<HostMatrix>& second = {}) const {
    return {
        .a = a, .x = b_.host, .y = b_.host, .is_solve = true, .first_triangle = first, .second_triangle = second};
  }

  HostMatrix unwritten() const { return b_.host.col_block(b_.unwritten()); }
  // Makes the program's call for the unwritten columns. The two parameters are their array and their number.
  Index repeat_on_cpu(const CpuLapack& cpu, const Parameter& array, const Parameter& count) const;

 private:
  Overwritten b_;
};

}  // namespace blastoff
