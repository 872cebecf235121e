#pragma once

#include "core/call.h"
#include "core/symbol.h"

namespace blastoff {

// Real CBLAS scalars travel in floating-point registers. Every other argument is one machine word.
constexpr bool is_passed_as_real(Symbol symbol, Parameter parameter) {
  const Routine& row = routine(symbol.routine);
  return symbol.spelling.convention == Convention::cblas && is_scalar(parameter) &&
         !is_list(row.operation, parameter) && (parameter >= Parameter::real_alpha || !is_complex(row.precision));
}

// `arguments` holds the address of each argument of an entry point, which must outlive the result.
Call decode(Symbol symbol, bool wide_integers, const void* const* arguments);

// Whether a BLAS with 32-bit integers can take the call's values.
bool fits_32_bits(const Call& call);

}  // namespace blastoff
