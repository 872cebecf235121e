// Fortran's ?copy. It is exported only so that long strided copies can run on several threads, and never goes to a
// device or the log. See docs/copies.md.
#pragma once

#include "interpose/binding.h"

namespace blastoff {

// A shorter copy takes about as long as it takes to start and join the threads.
inline constexpr std::int32_t kLeastLongCopy = 1024;

constexpr bool is_fortran_copy(Symbol symbol) {
  return routine(symbol.routine).operation == Operation::copy && symbol.spelling.convention == Convention::fortran;
}

// Does a copy that seems long and strided. Returns false, having done nothing, if the caller is to
// forward it. The arguments are Fortran's.
bool do_long_copy(const Binding& binding, Precision precision, const void* n, const void* x, const void* incx,
                  void* y, const void* incy);

}  // namespace blastoff
