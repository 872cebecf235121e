// The ways in which BLAS libraries spell one routine.
#pragma once

#include <array>
#include <cstdio>

#include "core/routines.h"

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

constexpr ParameterList parameters_of(Symbol symbol) {
  const ParameterList cblas = routine(symbol.routine).signature().parameters;
  if (symbol.spelling.convention == Convention::cblas) return cblas;
  ParameterList fortran{};
  for (const Parameter parameter : cblas) {
    if (parameter != Parameter::layout) fortran.append(parameter);
  }
  for (const Parameter parameter : cblas) {
    if (parameter != Parameter::layout && is_flag(parameter)) fortran.append(Parameter::hidden_length);
  }
  return fortran;
}

// Real CBLAS scalars travel in floating-point registers. Every other argument is one machine word.
constexpr bool is_passed_as_real(Symbol symbol, Parameter parameter) {
  const Routine& row = routine(symbol.routine);
  return symbol.spelling.convention == Convention::cblas && is_scalar(parameter) &&
         !is_list(row.operation, parameter) && (parameter >= Parameter::real_alpha || !is_complex(row.precision));
}

}  // namespace blastoff
