#pragma once

#include <cfloat>
#include <complex>
#include <cstdint>

namespace blastoff {

using Index = std::int64_t;

// Holds a scalar of any precision exactly.
using Scalar = std::complex<double>;

enum class Precision : std::uint8_t { s, d, c, z };

constexpr bool is_complex(Precision precision) { return precision == Precision::c || precision == Precision::z; }
constexpr bool is_double(Precision precision) { return precision == Precision::d || precision == Precision::z; }
constexpr Precision real_part(Precision precision) { return is_double(precision) ? Precision::d : Precision::s; }
constexpr Precision complex_of(Precision precision) { return is_double(precision) ? Precision::z : Precision::c; }
constexpr Index reals_per_element(Precision precision) { return is_complex(precision) ? 2 : 1; }
constexpr Index element_bytes(Precision precision) {
  return reals_per_element(precision) * (is_double(precision) ? 8 : 4);
}

// Twice the unit roundoff, so bounds also hold for hardware that truncates.
constexpr double epsilon(Precision precision) { return is_double(precision) ? DBL_EPSILON : FLT_EPSILON; }
constexpr double least_normal(Precision precision) { return is_double(precision) ? DBL_MIN : FLT_MIN; }

template <class T>
constexpr bool is_complex_type = !std::is_floating_point_v<T>;

// Calls visitor(T{}) with the element type of `precision`.
template <class Visitor>
auto with_element_type(Precision precision, Visitor&& visitor) {
  switch (precision) {
    case Precision::s: return visitor(float{});
    case Precision::d: return visitor(double{});
    case Precision::c: return visitor(std::complex<float>{});
    default: return visitor(std::complex<double>{});
  }
}

template <class T>
T scalar_as(Scalar value) {
  if constexpr (is_complex_type<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

// Unlike std::conj, this leaves a real number real.
template <class T>
T conjugate_of(T element) {
  if constexpr (is_complex_type<T>) return std::conj(element);
  return element;
}

inline Scalar load_scalar(Precision precision, const void* address) {
  return with_element_type(precision, [&]<class T>(T) { return Scalar(*static_cast<const T*>(address)); });
}

inline void store_scalar(Precision precision, void* address, Scalar value) {
  with_element_type(precision, [&]<class T>(T) { *static_cast<T*>(address) = scalar_as<T>(value); });
}

}  // namespace blastoff
