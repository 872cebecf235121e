// The code behind every exported name.
#pragma once

#include <tuple>
#include <utility>

#include "interpose/decode.h"
#include "interpose/interception.h"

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
  static constexpr WorkBound kWorkBound = kRoutine.signature().work_bound;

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
    const auto size = [&](std::uint32_t key) __attribute__((always_inline)) {
      return low_half(((kParameters[Position].key == key ? static_cast<Word>(arguments) : 0) | ...));
    };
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

}  // namespace blastoff
