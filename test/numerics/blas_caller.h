// Calls an exported name as a compiler would, with no help from the product's tables.
#pragma once

#include <dlfcn.h>

#include <array>
#include <stdexcept>
#include <string>

#include "guarded_matrix.h"

struct Spelling {
  const char* prefix;
  const char* suffix;

  bool is_cblas() const { return std::string_view(prefix).ends_with("cblas_"); }
  bool is_wide() const { return std::string_view(suffix).ends_with("64_"); }
};

inline constexpr std::array<Spelling, 8> kSpellings{{
    {"cblas_", ""},
    {"cblas_", "64_"},
    {"scipy_cblas_", ""},
    {"scipy_cblas_", "64_"},
    {"", "_"},
    {"", "_64_"},
    {"scipy_", "_"},
    {"scipy_", "_64_"},
}};

template <class T>
std::string symbol_name(Spelling spelling, const std::string& operation) {
  const char letter = kIsComplex<T> ? (sizeof(T) == 8 ? 'c' : 'z') : (sizeof(T) == 4 ? 's' : 'd');
  return spelling.prefix + (letter + operation) + spelling.suffix;
}

struct Flag {
  char letter;
  int cblas_value;
};

inline Flag transpose_flag(char letter) {
  return {letter, 111 + static_cast<int>(std::string_view("NTC").find(static_cast<char>(std::toupper(letter))))};
}

// An integer whose upper half is junk unless the spelling is a 64-bit one, as in a register or beside another int.
inline Int at_width(Spelling spelling, Int value) {
  return spelling.is_wide() ? value : value | (Int{0x7ead} << 32);
}

// Arguments are Flag, Int, scalars and pointers. Fortran's hidden lengths are left out, as C callers do.
template <class... Arguments>
void call_blas(const std::string& name, Spelling spelling, bool row_major, Arguments... arguments) {
  void* function = dlsym(RTLD_DEFAULT, name.c_str());
  if (function == nullptr) throw std::runtime_error(name + " is not exported; is the library preloaded?");
  const auto invoke = [&](auto... values) { reinterpret_cast<void (*)(decltype(values)...)>(function)(values...); };
  const auto narrow = [&]<class A>(A& argument) {
    if constexpr (std::is_same_v<A, Int>) argument = at_width(spelling, argument);
  };
  const auto for_cblas = []<class A>(A& argument) {
    if constexpr (std::is_same_v<A, Flag>) {
      return argument.cblas_value;
    } else if constexpr (std::is_class_v<A>) {
      return &argument;
    } else {
      return argument;
    }
  };
  const auto for_fortran = []<class A>(A& argument) {
    if constexpr (std::is_pointer_v<A>) {
      return argument;
    } else {
      return &argument;
    }
  };
  (narrow(arguments), ...);
  if (spelling.is_cblas()) {
    invoke(row_major ? 101 : 102, for_cblas(arguments)...);
  } else {
    invoke(for_fortran(arguments)...);
  }
}
