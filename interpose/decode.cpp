#include "interpose/decode.h"

#include <cstring>
#include <utility>

namespace blastoff {
namespace {

template <class T>
T load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// CBLAS numbers a flag's values from `first`, in the order of Fortran's `letters`.
template <class Flag>
Flag load_flag(Convention convention, const void* address, Flag first, const char* letters) {
  if (convention == Convention::cblas) return load<Flag>(address);
  constexpr char kLowerCaseBit = 0x20;
  for (int i = 0; letters[i] != '\0'; ++i) {
    if ((load<char>(address) | kLowerCaseBit) == letters[i]) return static_cast<Flag>(static_cast<int>(first) + i);
  }
  return Flag{};
}

}  // namespace

DecodedCall decode(Symbol symbol, bool wide_integers, const void* const* arguments) {
  const Convention convention = symbol.spelling.convention;
  DecodedCall decoded{.call = {.routine = symbol.routine}};
  Call& call = decoded.call;

  for (const Parameter parameter : parameters_of(symbol)) {
    if (parameter == Parameter::hidden_length) break;  // C callers often leave these out.
    const void* argument = *arguments++;
    const auto pointer = [&] { return load<void*>(argument); };
    const auto value = [&] { return convention == Convention::cblas ? argument : pointer(); };
    const auto scalar = [&] { return is_passed_as_real(symbol, parameter) ? argument : pointer(); };
    const auto integer = [&] {
      const Index result = wide_integers ? load<Index>(value()) : load<std::int32_t>(value());
      if (!std::in_range<std::int32_t>(result)) decoded.fits_32_bits = false;
      return result;
    };
    switch (parameter) {
      case Parameter::layout: call.layout = load<Layout>(argument); break;
      case Parameter::trans_a: call.trans_a = load_flag(convention, value(), Transpose::none, "ntc"); break;
      case Parameter::trans_b: call.trans_b = load_flag(convention, value(), Transpose::none, "ntc"); break;
      case Parameter::m: call.m = integer(); break;
      case Parameter::n: call.n = integer(); break;
      case Parameter::k: call.k = integer(); break;
      case Parameter::lda: call.lda = integer(); break;
      case Parameter::ldb: call.ldb = integer(); break;
      case Parameter::ldc: call.ldc = integer(); break;
      case Parameter::alpha: call.alpha = scalar(); break;
      case Parameter::beta: call.beta = scalar(); break;
      case Parameter::a: call.a = pointer(); break;
      case Parameter::b: call.b = pointer(); break;
      case Parameter::c: call.c = pointer(); break;
      case Parameter::hidden_length: break;
    }
  }
  return decoded;
}

}  // namespace blastoff
