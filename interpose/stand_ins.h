// A stand-in is a function that passes its arguments to one of the shim's entry points. The shim tells callers
// apart by their addresses, so a stand-in for each original lets it tell which library a handle meant, even when
// all the calls come from one place, such as libffi.
#pragma once

#include "core/symbol.h"

namespace blastoff {

// The routine must return nothing. Null if every stand-in is taken.
void* stand_in_for(const void* original, Symbol symbol, void* entry_point);

}  // namespace blastoff
