// The independent reference: sums in extended precision, with the error that IEEE arithmetic in T may add.
#pragma once

#include <cmath>

#include "guarded_matrix.h"

template <class T>
class ExactSum {
 public:
  void add_product(T x, T y) {
    const Wide a = std::real(x);
    const Wide c = std::real(y);
    const Wide b = std::imag(x);
    const Wide d = std::imag(y);
    if constexpr (kIsComplex<T>) {
      real_ += a * c - b * d;
      imaginary_ += a * d + b * c;
    } else {
      real_ += a * c;
    }
    magnitude_ += (std::abs(a) + std::abs(b)) * (std::abs(c) + std::abs(d));
    roundings_ += kIsComplex<T> ? 2 : 1;
  }

  void scale(T factor) {
    if (factor == T{1}) return;
    const Wide a = std::real(factor);
    const Wide b = std::imag(factor);
    const Wide real = kIsComplex<T> ? a * real_ - b * imaginary_ : a * real_;
    imaginary_ = kIsComplex<T> ? a * imaginary_ + b * real_ : 0;
    real_ = real;
    magnitude_ *= std::abs(a) + std::abs(b);
    roundings_ += 2;
  }

  bool admits(T value) const {
    return part_admits(real_, std::real(value)) && part_admits(imaginary_, std::imag(value));
  }
  std::complex<long double> value() const { return {real_, imaginary_}; }

 private:
  using Wide = long double;
  using Limits = std::numeric_limits<RealOf<T>>;

  bool part_admits(Wide exact, Wide got) const {
    if (std::isnan(exact)) return std::isnan(got);
    if (std::isinf(exact) || got == exact) return got == exact;
    return std::abs(got - exact) <= (roundings_ + 1) * (Limits::epsilon() / 2 * magnitude_ + Limits::denorm_min());
  }

  Wide real_ = 0;
  Wide imaginary_ = 0;
  Wide magnitude_ = 0;
  Int roundings_ = 0;
};

template <class T>
T conjugate(T value) {
  return make_element<T>(std::real(value), -std::imag(value));
}
