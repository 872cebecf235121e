// The code behind every exported name.
#pragma once

#include <tuple>
#include <utility>

#include "interpose/decode.h"
#include "interpose/interception.h"
#include "interpose/long_copy.h"

namespace blastoff {

// Integers of either width, flags and pointers each fill one register or stack slot. Forwarding whole slots is
// therefore right whatever width the caller and its BLAS have agreed on.
using Word = std::uintptr_t;
inline constexpr std::size_t kWordsInRegisters = 6;

[[gnu::always_inline]] inline void* choose_target(const BindingList& bindings, const void* caller, double work,
                                                  void* slow_path) {
  const Binding* binding = bindings.find(caller);
  if (binding != nullptr && work < binding->gate) [[likely]] {
    return binding->target.routine.address;
  }
  return slow_path;
}

// GCC leaves stack arguments alone only in a function without branches or stores. Otherwise it copies them out and
// back, hidden string lengths included, for which a C caller has made no room.
[[gnu::noinline, gnu::pure]] static void* choose_target_out_of_line(const BindingList& bindings, const void* caller,
                                                                    double work, void* slow_path) {
  return choose_target(bindings, caller, work, slow_path);
}

template <Symbol S, class Positions = std::make_index_sequence<parameters_of(S).size()>>
class EntryPoint;

template <Symbol S, std::size_t... Position>
class EntryPoint<S, std::index_sequence<Position...>> {
  static constexpr Routine kRoutine = routine(S.routine);
  static constexpr ParameterList kParameters = parameters_of(S);
  static constexpr WorkBound kWorkBound = kRoutine.signature().work_bound.by_position(kParameters);

  using Real = std::conditional_t<is_double(kRoutine.precision), double, float>;
  template <std::size_t P>
  using Argument = std::conditional_t<is_passed_as_real(S, kParameters[P]), Real, Word>;
  // In the order of Returns.
  using Result = std::tuple_element_t<static_cast<std::size_t>(kRoutine.signature().returns),
                                      std::tuple<void, Real, double, Word>>;

 public:
  using Function = Result(Argument<Position>...);

  // The fast path has no lock, clock, thread-local or counter, and ends in a jump.
  [[gnu::always_inline]] static Result enter(const void* caller, Argument<Position>... arguments) {
    const std::array<Word, sizeof...(Position)> words{static_cast<Word>(arguments)...};
    const auto size = [&] [[gnu::always_inline]] (std::uint32_t position) { return low_half(words[position]); };
    const double work = kWorkBound.evaluate(size);
    auto* slow_path = reinterpret_cast<void*>(&intercept);
    void* target = (std::is_same_v<Argument<Position>, Word> + ...) <= kWordsInRegisters
                       ? choose_target(bindings, caller, work, slow_path)
                       : choose_target_out_of_line(bindings, caller, work, slow_path);
    return reinterpret_cast<Function*>(target)(arguments...);
  }

 private:
  // Both integer widths have the low half. A size of 2^32 or more may thus stay on the CPU.
  [[gnu::always_inline]] static double low_half(Word argument) {
    if (S.spelling.convention == Convention::cblas) return static_cast<std::uint32_t>(argument);
    return *reinterpret_cast<const std::uint32_t*>(argument);
  }

  [[gnu::noinline]] static Result intercept(Argument<Position>... arguments) {
    const std::array<const void*, sizeof...(Position)> addresses{&arguments...};
    const Interception interception(S, bindings, __builtin_return_address(0), addresses.data());
    auto* forward = reinterpret_cast<Function*>(interception.forward_to());
    if constexpr (std::is_void_v<Result>) {
      if (forward == nullptr) return;
      forward(arguments...);
      interception.report_forwarded();
    } else {
      const Returned& returned = interception.returned();
      if (forward == nullptr)
        return std::is_same_v<Result, Word> ? static_cast<Result>(returned.index)
                                            : static_cast<Result>(returned.real);
      const Result result = forward(arguments...);
      interception.report_forwarded();
      return result;
    }
  }

  static constinit inline BindingList bindings;
};

// Fortran's ?copy has a gate of its own, which also looks at the increments. Every library's inner copies come
// through here, so the short and the contiguous ones must get by in a few instructions.
template <Symbol S>
class CopyEntryPoint {
 public:
  using Function = void(const void* n, const void* x, const void* incx, void* y, const void* incy);

  [[gnu::always_inline]] static void enter(const void* caller, const void* n, const void* x, const void* incx,
                                           void* y, const void* incy) {
    const Binding* binding = bindings.find(caller);
    if (binding == nullptr || !binding->can_jump) [[unlikely]] {
      return intercept(n, x, incx, y, incy);
    }
    if (low_half(n) >= kLeastLongCopy && (low_half(incx) | low_half(incy)) != 1) [[unlikely]] {
      return enter_long(n, x, incx, y, incy, *binding);
    }
    reinterpret_cast<Function*>(binding->target.routine.address)(n, x, incx, y, incy);
  }

 private:
  static std::int32_t low_half(const void* integer) { return *static_cast<const std::int32_t*>(integer); }

  [[gnu::noinline]] static void enter_long(const void* n, const void* x, const void* incx, void* y,
                                           const void* incy, const Binding& binding) {
    constexpr Precision kPrecision = routine(S.routine).precision;
    if (do_long_copy(binding, kPrecision, n, x, incx, y, incy)) return;
    reinterpret_cast<Function*>(binding.target.routine.address)(n, x, incx, y, incy);
  }

  // For a library's first call, and for a chosen BLAS whose integers may be too narrow. The engine's gate is
  // closed, so this always forwards.
  [[gnu::noinline]] static void intercept(const void* n, const void* x, const void* incx, void* y,
                                          const void* incy) {
    const std::array<const void*, 5> addresses{&n, &x, &incx, &y, &incy};
    const Interception interception(S, bindings, __builtin_return_address(0), addresses.data());
    reinterpret_cast<Function*>(interception.forward_to())(n, x, incx, y, incy);
  }

  static constinit inline BindingList bindings;
};

template <Symbol S>
using EntryPointOf = std::conditional_t<is_fortran_copy(S), CopyEntryPoint<S>, EntryPoint<S>>;

}  // namespace blastoff
