// The code behind every exported name.
#pragma once

#include <utility>

#include "interpose/decode.h"
#include "interpose/interception.h"

namespace blastoff {

// Integers of either width, flags and pointers each fill one register or stack slot. Forwarding whole slots is
// therefore right whatever width the caller and its BLAS have agreed on.
using Word = std::uintptr_t;

template <Symbol S, Parameter P>
using ArgumentType =
    std::conditional_t<is_passed_as_real(S, P),
                       std::conditional_t<is_double(routine(S.routine).precision), double, float>, Word>;

// Out of line, because GCC leaves the stack arguments alone only in a function without branches or stores.
// Otherwise it copies them out and back, hidden string lengths included, for which a C caller has made no room.
[[gnu::noinline, gnu::pure]] static void* choose_target(const BindingList& bindings, const void* caller,
                                                        double work, void* slow_path) {
  const Binding* binding = bindings.find(caller);
  if (binding != nullptr && work < binding->gate) [[likely]] {
    return binding->cpu.address;
  }
  return slow_path;
}

template <Symbol S, class Positions = std::make_index_sequence<parameters_of(S).size()>>
class EntryPoint;

template <Symbol S, std::size_t... Position>
class EntryPoint<S, std::index_sequence<Position...>> {
  template <std::size_t P>
  using Argument = ArgumentType<S, parameters_of(S)[P]>;

 public:
  using Function = void(Argument<Position>...);

  // The fast path has no lock, clock, thread-local or counter, and ends in a jump.
  [[gnu::always_inline]] static void enter(const void* caller, Argument<Position>... arguments) {
    void* target = choose_target(bindings, caller, (size_factor<Position>(arguments) * ...),
                                 reinterpret_cast<void*>(&intercept));
    reinterpret_cast<Function*>(target)(arguments...);
  }

 private:
  // Reads only the low half of a size, which both widths have. A size of 2^32 or more may thus stay on the CPU.
  template <std::size_t P>
  [[gnu::always_inline]] static double size_factor([[maybe_unused]] Argument<P> argument) {
    constexpr Parameter kParameter = parameters_of(S)[P];
    if constexpr (kParameter != Parameter::m && kParameter != Parameter::n && kParameter != Parameter::k) {
      return 1;
    } else if constexpr (S.spelling.convention == Convention::cblas) {
      return static_cast<std::uint32_t>(argument);
    } else {
      return *reinterpret_cast<const std::uint32_t*>(argument);
    }
  }

  [[gnu::noinline]] static void intercept(Argument<Position>... arguments) {
    const std::array<const void*, sizeof...(Position)> addresses{&arguments...};
    const Interception interception(S, bindings, __builtin_return_address(0), addresses.data());
    if (interception.forward_to() == nullptr) return;
    reinterpret_cast<Function*>(interception.forward_to())(arguments...);
    interception.report_forwarded();
  }

  static constinit inline BindingList bindings;
};

}  // namespace blastoff
