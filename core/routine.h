// The routine table, made from routines/list.h. Exported symbols, argument decoding, the variables for thresholds
// and the log's names all come from here.
#pragma once

#include "core/precision.h"
#include "routines/list.h"

namespace blastoff {

// An operation is what the precisions of a routine have in common: `dgemm` is a routine, and `gemm` its operation.
enum class Operation : std::uint8_t {
#define BLASTOFF_ENUMERATOR(family, name) name,
  BLASTOFF_LIST(BLASTOFF_ENUMERATOR, BLASTOFF_SKIP)
#undef BLASTOFF_ENUMERATOR
};

enum class RoutineId : std::uint16_t {
#define BLASTOFF_ENUMERATOR(name, ...) name,
  BLASTOFF_LIST(BLASTOFF_SKIP, BLASTOFF_ENUMERATOR)
#undef BLASTOFF_ENUMERATOR
};

constexpr std::size_t index_of(Operation operation) { return static_cast<std::size_t>(operation); }
constexpr std::size_t index_of(RoutineId id) { return static_cast<std::size_t>(id); }

inline constexpr auto kSignatures = std::to_array<Signature>({
#define BLASTOFF_ROW(family, name) family::signature::name,
    BLASTOFF_LIST(BLASTOFF_ROW, BLASTOFF_SKIP)
#undef BLASTOFF_ROW
});

struct Routine {
  RoutineId id;
  std::array<char, 24> name;  // Inline, so that the shim has nothing to relocate at load time.
  Operation operation;
  Precision precision;

  constexpr const Signature& signature() const { return kSignatures[index_of(operation)]; }
  constexpr bool takes(const Parameter& parameter) const {
    return is_complex(precision) ? !parameter.is_only_in_real : !parameter.is_only_in_complex;
  }
  constexpr bool is_lapack() const { return signature().level == Level::lapack; }
  // Whether its arithmetic can outweigh the copying of its operands.
  constexpr bool can_repay_copies() const { return is_lapack() || signature().level == Level::three; }
  // Whether it is of level 2 and only reads a full matrix, so that it gains if that matrix is kept on the device.
  constexpr bool gains_only_by_reuse() const {
    return operation == Operation::gemv || operation == Operation::hemv || operation == Operation::trmv ||
           operation == Operation::trsv;
  }
  constexpr bool is_built_in() const { return signature().built_in != BuiltIn::never; }
  constexpr bool is_always_built_in() const { return signature().built_in == BuiltIn::always; }
};

inline constexpr auto kRoutines = std::to_array<Routine>({
#define BLASTOFF_ROW(name, operation, precision) \
  {RoutineId::name, {#name}, Operation::operation, Precision::precision},
    BLASTOFF_LIST(BLASTOFF_SKIP, BLASTOFF_ROW)
#undef BLASTOFF_ROW
});

constexpr const Routine& routine(RoutineId id) { return kRoutines[index_of(id)]; }

// The routine must exist.
constexpr RoutineId routine_for(Operation operation, Precision precision) {
  const Routine* row = kRoutines.data();
  while (row->operation != operation || row->precision != precision) ++row;
  return row->id;
}

// Routines that need the same kernels share one representative, which is what gets compiled. gemv stands for
// the thin kernels, which serve several routines.
constexpr RoutineId representative_of(const Routine& routine) {
  if (routine.is_lapack() || routine.operation == Operation::gemv) return routine.id;
  if (routine.signature().level != Level::three) return routine_for(Operation::swap, routine.precision);
  const bool is_triangular = routine.operation == Operation::trmm || routine.operation == Operation::trsm;
  return is_triangular ? routine_for(Operation::trsm, routine.precision)
                       : routine_for(Operation::gemm, real_part(routine.precision));
}

}  // namespace blastoff
