// The routine table. Exported symbols, their C signatures, argument decoding, the per-routine threshold variables
// and the log's names all come from here.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

#include "core/precision.h"

namespace blastoff {

// What an argument means. Its C type follows from this, the precision and the calling convention.
enum class Parameter : std::uint8_t {
  // Flags
  layout,
  trans_a,
  trans_b,
  // Integers
  m,
  n,
  k,
  lda,
  ldb,
  ldc,
  // Scalars
  alpha,
  beta,
  // Arrays
  a,
  b,
  c,
  // Fortran appends one for each flag.
  hidden_length,
};

constexpr bool is_flag(Parameter parameter) { return parameter < Parameter::m; }
constexpr bool is_integer(Parameter parameter) { return parameter >= Parameter::m && parameter < Parameter::alpha; }
constexpr bool is_scalar(Parameter parameter) { return parameter >= Parameter::alpha && parameter < Parameter::a; }

class ParameterList {
 public:
  constexpr ParameterList(std::initializer_list<Parameter> parameters) {
    for (const Parameter parameter : parameters) append(parameter);
  }
  constexpr void append(Parameter parameter) { items_[size_++] = parameter; }
  constexpr std::size_t size() const { return size_; }
  constexpr Parameter operator[](std::size_t position) const { return items_[position]; }
  constexpr const Parameter* begin() const { return items_.data(); }
  constexpr const Parameter* end() const { return items_.data() + size_; }

 private:
  std::array<Parameter, 20> items_{};
  std::uint8_t size_ = 0;
};

enum class Operation : std::uint8_t { gemm };

// In CBLAS order.
constexpr ParameterList parameters_of(Operation operation) {
  using enum Parameter;
  switch (operation) {
    case Operation::gemm: return {layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc};
  }
  return {};
}

// X(name, operation, precision)
#define BLASTOFF_SDCZ(X, operation) \
  X(s##operation, operation, s)     \
  X(d##operation, operation, d) X(c##operation, operation, c) X(z##operation, operation, z)
#define BLASTOFF_ROUTINES(X) BLASTOFF_SDCZ(X, gemm)

enum class RoutineId : std::uint16_t {
#define BLASTOFF_ENUMERATOR(name, ...) name,
  BLASTOFF_ROUTINES(BLASTOFF_ENUMERATOR)
#undef BLASTOFF_ENUMERATOR
};

struct Routine {
  RoutineId id;
  std::array<char, 24> name;  // Inline, so that the shim has nothing to relocate at load time.
  Operation operation;
  Precision precision;
};

inline constexpr std::array kRoutines{
#define BLASTOFF_ROW(name, operation, precision) \
  Routine{RoutineId::name, {#name}, Operation::operation, Precision::precision},
    BLASTOFF_ROUTINES(BLASTOFF_ROW)
#undef BLASTOFF_ROW
};

constexpr std::size_t index_of(RoutineId id) { return static_cast<std::size_t>(id); }
constexpr const Routine& routine(RoutineId id) { return kRoutines[index_of(id)]; }

}  // namespace blastoff
