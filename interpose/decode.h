#pragma once

#include "core/call.h"
#include "core/symbol.h"

namespace blastoff {

// `arguments` holds the address of each argument of an entry point, which must outlive the result.
Call decode(Symbol symbol, bool wide_integers, const void* const* arguments);

// Whether a BLAS with 32-bit integers can take the call's values.
bool fits_32_bits(const Call& call);

}  // namespace blastoff
