#pragma once

#include <algorithm>

#include "core/integers.h"
#include "core/keeping.h"
#include "core/routine.h"

namespace blastoff {

// A call's arguments by name, free of spelling and integer width. They have not been checked. A parameter that the
// routine lacks reads as zero, and setting it does nothing.
class Call {
 public:
  Call() = default;
  Call(RoutineId id, bool wide_integers) : id_(id), wide_integers_(wide_integers) {}

  const Routine& routine() const { return blastoff::routine(id_); }
  const ParameterList& parameters() const { return routine().signature().parameters; }
  Precision precision() const { return routine().precision; }
  bool has_wide_integers() const { return wide_integers_; }
  bool is_row_major() const { return (*this)[parameter::layout] == kRowMajor; }
  bool is_workspace_query() const;

  bool has(const Parameter& parameter) const {
    return parameters().position_of(parameter.key) < parameters().size();
  }
  // A flag, as CBLAS numbers it, or an integer.
  Index operator[](const Parameter& parameter) const { return values_[parameters().position_of(parameter.key)]; }
  // Fortran's, in lower case, for a valid flag.
  char letter(const Parameter& flag) const { return flag.letters.data()[(*this)[flag] - flag.first_value]; }
  // An array or a list, or where a scalar is.
  std::byte* address(const Parameter& parameter) const { return reinterpret_cast<std::byte*>((*this)[parameter]); }
  Integers integers(const Parameter& array) const { return {address(array), wide_integers_}; }
  Scalar scalar(const Parameter& parameter) const {
    return load_scalar(parameter.kind == Kind::real_scalar ? real_part(precision()) : precision(),
                       address(parameter));
  }
  // A real argument of LAPACK's, such as a tolerance.
  double real_number(const Parameter& parameter) const {
    return load_scalar(real_part(precision()), address(parameter)).real();
  }

  void set(const Parameter& parameter, Index value);
  void set_address(const Parameter& parameter, const void* address) {
    set(parameter, reinterpret_cast<Index>(address));
  }
  // Reads a flag as CBLAS passes it, or an integer of the caller's width.
  Index integer_at(const Parameter& parameter, const void* address) const;
  // The argument at that position in the signature.
  Index& argument(std::size_t position) { return values_[position]; }
  Index argument(std::size_t position) const { return values_[position]; }

  // For gemm_batch. A group is a gemm_batch_strided call, whose matrices are still the lists for all groups.
  bool has_groups() const { return routine().operation == Operation::gemm_batch; }
  Index group_count() const { return (*this)[level3::groups]; }
  Call group(Index number) const;

  // At least the work of the call, if it is valid.
  double work_bound() const;

 private:
  RoutineId id_{};
  bool wide_integers_ = false;
  std::array<Index, kMostArguments> values_{};  // No signature fills it, so there is a zero after the last.
};

// What a routine returns, in whichever field its type has.
struct Returned {
  double real = 0;
  Index index = 0;
};

// The work of a call is its count of multiply-adds, in the call's own precision.
constexpr double gemm_work(double m, double n, double k) { return m * n * k; }

// The cost model is not asked about smaller calls, which a CPU finishes sooner than a device can answer at all.
// Below level 3 there is about one multiply-add for each element moved, and only a matrix that is kept can pay.
constexpr double default_least_work(RoutineId id) {
  if (routine(id).gains_only_by_reuse())
    return double{kLeastKeptBytes} / static_cast<double>(element_bytes(routine(id).precision));
  if (!routine(id).can_repay_copies()) return std::numeric_limits<double>::infinity();
  // A factorization is a long chain of small kernels.
  const double order = routine(id).is_lapack() ? 192 : 128;
  return gemm_work(order, order, order) / (is_complex(routine(id).precision) ? 4 : 1);
}

}  // namespace blastoff
