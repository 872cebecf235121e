// All that the shim knows of an operation. Each family has its own in routines/FAMILY/signatures.h.
#pragma once

#include <initializer_list>
#include <limits>

#include "core/parameter.h"

namespace blastoff {

// hegvx has this many, with its hidden string lengths.
inline constexpr std::size_t kMostArguments = 27;

class ParameterList {
 public:
  constexpr ParameterList(std::initializer_list<Parameter> parameters) {
    for (const Parameter& parameter : parameters) append(parameter);
  }

  constexpr void append(const Parameter& parameter) { items_[size_++] = parameter; }
  // Equal to `size()` if the list lacks the parameter.
  constexpr std::size_t position_of(std::uint32_t key) const {
    std::size_t position = 0;
    while (position < size_ && items_[position].key != key) ++position;
    return position;
  }

  constexpr std::size_t size() const { return size_; }
  constexpr const Parameter& operator[](std::size_t position) const { return items_[position]; }
  constexpr const Parameter* begin() const { return items_.data(); }
  constexpr const Parameter* end() const { return items_.data() + size_; }

 private:
  std::array<Parameter, kMostArguments> items_{};
  std::uint8_t size_ = 0;
};

// A sum of sizes, such as `m + n`.
struct SizeSum {
  constexpr SizeSum() = default;
  constexpr SizeSum(const Parameter& size) : keys{size.key}, count(1) {}

  template <class Sizes>
  [[gnu::always_inline]] constexpr double evaluate(Sizes size) const {
    double sum = size(keys[0]);
    if (count > 1) sum += size(keys[1]);
    if (count > 2) sum += size(keys[2]);
    return sum;
  }

  std::array<std::uint32_t, 3> keys{};
  std::uint8_t count = 0;
};

constexpr SizeSum operator+(SizeSum sum, const Parameter& size) {
  sum.keys[sum.count++] = size.key;
  return sum;
}

// A cheap upper bound on a call's work, for the shim's gate, written as a product: `3 * m * n * (m + n)`. Work is
// the count of multiply-adds in the call's own precision.
struct WorkBound {
  // `size(key)` gives an argument. An entry point's bound is a constant, so only the arithmetic is left of this.
  template <class Sizes>
  [[gnu::always_inline]] constexpr double evaluate(Sizes size) const {
    const auto factor = [&] [[gnu::always_inline]] (std::size_t i) {
      return i < count ? factors[i].evaluate(size) : 1.0;
    };
    return coefficient * factor(0) * factor(1) * factor(2) * factor(3);
  }

  // The same bound, with each size's position in `parameters` in place of its key.
  constexpr WorkBound by_position(const ParameterList& parameters) const {
    WorkBound result = *this;
    for (SizeSum& factor : result.factors) {
      for (std::uint8_t i = 0; i < factor.count; ++i)
        factor.keys[i] = static_cast<std::uint32_t>(parameters.position_of(factor.keys[i]));
    }
    return result;
  }

  double coefficient = 0;
  std::array<SizeSum, 4> factors{};
  std::uint8_t count = 0;
};

inline constexpr WorkBound kUnbounded{std::numeric_limits<double>::infinity()};

constexpr WorkBound operator*(WorkBound bound, const SizeSum& factor) {
  bound.factors[bound.count++] = factor;
  return bound;
}
constexpr WorkBound operator*(double coefficient, const SizeSum& factor) { return WorkBound{coefficient} * factor; }
constexpr WorkBound operator*(const SizeSum& first, const SizeSum& second) { return 1 * first * second; }

// `scalar` routines never go to a device. `copy` routines rearrange a matrix.
enum class Level : std::uint8_t { scalar, one, two, three, copy, lapack };
enum class Returns : std::uint8_t { nothing, real, double_real, index };
// When the shim's own CPU version of a routine is used in place of the CPU BLAS's.
enum class BuiltIn : std::uint8_t { never, if_missing, always };

struct Signature {
  Level level;
  ParameterList parameters;  // In CBLAS's order, or in LAPACK's.
  WorkBound work_bound{};
  Returns returns = Returns::nothing;
  BuiltIn built_in = BuiltIn::never;
};

}  // namespace blastoff
