#pragma once

#include "core/call.h"
#include "core/symbol.h"

namespace blastoff {

// Real CBLAS scalars travel in floating-point registers. Every other argument is one machine word.
constexpr bool is_passed_as_real(Symbol symbol, Parameter parameter) {
  return symbol.spelling.convention == Convention::cblas && is_scalar(parameter) &&
         !is_complex(routine(symbol.routine).precision);
}

struct DecodedCall {
  Call call;
  bool fits_32_bits = true;
};

// `arguments` holds the address of each argument of an entry point, which must outlive the result.
DecodedCall decode(Symbol symbol, bool wide_integers, const void* const* arguments);

}  // namespace blastoff
