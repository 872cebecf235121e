#pragma once

#include <algorithm>
#include <limits>

#include "core/routines.h"

namespace blastoff {

// A call's arguments by meaning, free of spelling and integer width. They have not been checked. A parameter that
// the routine lacks is zero.
class Call {
 public:
  Call() = default;
  Call(RoutineId id, bool wide_integers) : id_(id), wide_integers_(wide_integers) {
    set(Parameter::layout, kColumnMajor);  // Fortran has no other.
  }

  const Routine& routine() const { return blastoff::routine(id_); }
  Operation operation() const { return routine().operation; }
  Precision precision() const { return routine().precision; }
  bool has_wide_integers() const { return wide_integers_; }
  bool is_workspace_query() const {
    return (*this)[Parameter::lwork] == -1 || (*this)[Parameter::lrwork] == -1 || (*this)[Parameter::liwork] == -1;
  }
  bool has(Parameter parameter) const { return routine().signature().parameters.contains(parameter); }

  // A flag, as CBLAS numbers it, or an integer.
  Index operator[](Parameter parameter) const { return values_[index_of(parameter)]; }
  // Fortran's, in lower case, for a valid flag.
  char letter(Parameter flag) const { return values_of(flag).letters[(*this)[flag] - values_of(flag).first]; }
  // An array or a list, or where a scalar is.
  std::byte* address(Parameter parameter) const { return reinterpret_cast<std::byte*>((*this)[parameter]); }
  // Whether the routine takes them as real or complex. One and zero if it lacks them.
  Scalar alpha() const { return scalar(Parameter::alpha, Parameter::real_alpha, 1); }
  Scalar beta() const { return scalar(Parameter::beta, Parameter::real_beta, 0); }

  void set(Parameter parameter, Index value) { values_[index_of(parameter)] = value; }
  void set_address(Parameter parameter, const void* address) { set(parameter, reinterpret_cast<Index>(address)); }
  // Reads an integer of the caller's width.
  void set_integer_from(Parameter parameter, const void* address);

  // For gemm_batch: one group as a gemm_batch_strided call, whose arrays are still the lists for all groups.
  Call group(Index number) const;

  // At least the work of the call, if it is valid.
  double work_bound() const;

 private:
  Scalar scalar(Parameter full, Parameter real, double absent) const;

  RoutineId id_{};
  bool wide_integers_ = false;
  std::array<Index, kParameterCount> values_{};
};

// What a routine returns, in whichever field its type has.
struct Returned {
  double real = 0;
  Index index = 0;
};

// The work of a call is its count of multiply-adds, in the call's own precision.
constexpr double gemm_work(double m, double n, double k) { return m * n * k; }

// A cheap upper bound on it, for the shim's gate. `size(parameter)` gives an argument as a double.
template <class Sizes>
[[gnu::always_inline]] constexpr double work_bound(Operation operation, Sizes size) {
  using enum Parameter;
  const Signature& signature = signature_of(operation);
  const auto has = [&](Parameter parameter) { return signature.parameters.contains(parameter); };
  if (signature.level == Level::scalar) return 0;
  if (signature.level == Level::one) return size(n);
  if (has(groups) || has(channels)) return std::numeric_limits<double>::infinity();
  const double area = size(has(m) ? m : n) * size(n);
  if (signature.level == Level::lapack) {
    if (has(x)) return 3 * area * (has(m) ? size(m) + size(n) : size(n));
    if (has(side)) return 2 * area * size(k);
    const double columns = has(nrhs) ? size(n) + 2 * size(nrhs) : size(n);
    return has(uplo) ? area * columns / 2 : area * columns;
  }
  if (signature.level != Level::three) return has(uplo) && has(y) ? 2 * area : area;
  if (has(side)) return area * (size(m) + size(n));
  if (has(uplo)) return 2 * area * size(k);
  return has(count) ? area * size(k) * size(count) : area * size(k);
}

// The cost model is not asked about smaller calls, which a CPU finishes sooner than a device can answer at all.
// Below level 3 there is about one multiply-add for each element moved, and copying cannot pay.
constexpr double default_least_work(RoutineId id) {
  if (!routine(id).can_repay_copies()) return std::numeric_limits<double>::infinity();
  // A factorization is a long chain of small kernels.
  const double order = routine(id).is_lapack() ? 192 : 128;
  return gemm_work(order, order, order) / (is_complex(routine(id).precision) ? 4 : 1);
}

}  // namespace blastoff
