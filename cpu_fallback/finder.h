// Finds routines in CPU BLAS libraries. Part of the shim, so it uses libc alone. A function that was not found has
// a null address; one that was stays loaded.
#pragma once

#include "core/engine_api.h"
#include "host/loader/loaded_objects.h"

namespace blastoff {

// Stops dlclose from unmapping the function.
CpuFunction kept_loaded(const CpuFunction& function);

// In the library that holds `function`, or its dependencies.
CpuFunction find_in_scope_of(const void* function, Symbol symbol);

// Whether `function` is its library's `symbol`, and comes with a GEMM and a way to tell the width of its integers.
bool is_in_a_whole_blas(const void* function, Symbol symbol);

// Like dlopen, for a BLAS that is to serve this caller.
void* open_blas(const char* file, Symbol symbol, bool wide_caller);

// Whether `open_blas` loaded the library, so that no caller can have meant it.
bool was_brought_by_us(const LoadedObject& library);

// The routine in a dlopen handle, under any affixes. Its integers have a known width. They are never wider than the
// caller's, and narrower only for a BLAS routine in a library that has nothing else.
CpuFunction find_in_library(void* library, Symbol symbol, bool wide_caller);

// The same in the system's OpenBLAS, which is loaded for the purpose.
CpuFunction find_in_openblas(Symbol symbol, bool wide_caller);

// Another routine of the library that holds `known`, with the same convention and integers.
CpuFunction find_beside(const CpuFunction& known, RoutineId id);

}  // namespace blastoff
