#include "cpu_fallback/cpu_routine.h"

#include <tuple>

namespace blastoff {
namespace {

// The 64-bit ABIs assign floating-point registers apart from the rest, and a function ignores arguments beyond its
// own. So one signature serves every routine. Integers go out in 64 bits, which a 32-bit BLAS reads correctly.
using Words = std::array<Index, kMostArguments>;

// A flag may also be a digit.
Index in_upper_case(char letter) { return letter >= 'a' ? letter - 'a' + 'A' : letter; }

template <class Real>
void invoke(void* function, const std::array<double, 2>& reals, const Words& words) {
  const auto call = [&](auto... word) {
    reinterpret_cast<void (*)(Real, Real, decltype(word)...)>(function)(static_cast<Real>(reals[0]),
                                                                        static_cast<Real>(reals[1]), word...);
  };
  std::apply(call, words);
}

}  // namespace

void call_on_cpu(const CpuFunction& function, const Call& call) {
  const Symbol symbol{call.routine().id, {function.convention, Affixes::none}};
  const bool by_reference = function.convention == Convention::fortran;
  std::array<double, 2> reals{};
  Words words{};
  Words referents{};
  std::size_t real_count = 0;
  std::size_t word_count = 0;
  for (const Parameter& parameter : parameters_of(symbol)) {
    if (is_passed_as_real(symbol, parameter)) {
      reals[real_count++] = load_scalar(real_part(call.precision()), call.address(parameter)).real();
      continue;
    }
    Index value = parameter.kind == Kind::hidden_length ? 1 : call[parameter];
    if (by_reference && (parameter.is_flag() || parameter.is_integer())) {
      referents[word_count] = parameter.is_flag() ? in_upper_case(call.letter(parameter)) : value;
      value = reinterpret_cast<Index>(&referents[word_count]);
    }
    words[word_count++] = value;
  }
  is_double(call.precision()) ? invoke<double>(function.address, reals, words)
                              : invoke<float>(function.address, reals, words);
}

}  // namespace blastoff
