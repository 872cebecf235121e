// The ways in which BLAS libraries spell one routine.
#pragma once

#include <array>
#include <cstdio>

#include "core/routine.h"

namespace blastoff {

enum class Convention : std::uint8_t { cblas, fortran };

// PyPI's wheels add `scipy_` in front, and 64-bit-integer builds add `64_` behind.
enum class Affixes : std::uint8_t { none, suffix64, scipy, scipy_suffix64 };
inline constexpr std::array kAllAffixes{Affixes::none, Affixes::suffix64, Affixes::scipy, Affixes::scipy_suffix64};

struct Spelling {
  Convention convention;
  Affixes affixes;

  constexpr bool has_prefix() const { return affixes == Affixes::scipy || affixes == Affixes::scipy_suffix64; }
  constexpr bool has_suffix() const { return affixes == Affixes::suffix64 || affixes == Affixes::scipy_suffix64; }
};

struct Symbol {
  RoutineId routine;
  Spelling spelling;
};

using SymbolName = std::array<char, 48>;

inline SymbolName spell(const char* routine_name, Spelling spelling) {
  const bool cblas = spelling.convention == Convention::cblas;
  SymbolName name;
  std::snprintf(name.data(), name.size(), "%s%s%s%s%s", spelling.has_prefix() ? "scipy_" : "",
                cblas ? "cblas_" : "", routine_name, cblas ? "" : "_", spelling.has_suffix() ? "64_" : "");
  return name;
}

inline SymbolName spell(Symbol symbol) { return spell(routine(symbol.routine).name.data(), symbol.spelling); }

// Whether the symbol has this parameter of its routine's signature.
constexpr bool has_parameter(Symbol symbol, const Parameter& parameter) {
  const bool is_cblas = symbol.spelling.convention == Convention::cblas;
  return routine(symbol.routine).takes(parameter) && (is_cblas || parameter.kind != Kind::layout);
}

// The parameters of the C function.
constexpr ParameterList parameters_of(Symbol symbol) {
  const ParameterList& all = routine(symbol.routine).signature().parameters;
  ParameterList own{};
  for (const Parameter& parameter : all) {
    if (has_parameter(symbol, parameter)) own.append(parameter);
  }
  for (const Parameter& parameter : all) {
    if (parameter.kind == Kind::flag && symbol.spelling.convention == Convention::fortran)
      own.append({"length", Kind::hidden_length});
  }
  return own;
}

// Real CBLAS scalars travel in floating-point registers. Every other argument is one machine word.
constexpr bool is_passed_as_real(Symbol symbol, const Parameter& parameter) {
  return symbol.spelling.convention == Convention::cblas && parameter.is_scalar() && !parameter.is_list &&
         (parameter.kind == Kind::real_scalar || !is_complex(routine(symbol.routine).precision));
}

}  // namespace blastoff
