#pragma once

#include <dlfcn.h>

namespace blastoff {

// The C library's own version of a function of <dlfcn.h>, past the wrappers that blastoff exports under such names.
// Always inline, because a sanitizer calls dlsym before instrumented code can run.
[[gnu::always_inline]] inline void* libc_function(const char* name) {
#if __GLIBC_PREREQ(2, 34)
  const char* version = "GLIBC_2.34";
#elif defined(__x86_64__)
  const char* version = "GLIBC_2.2.5";
#else
  const char* version = "GLIBC_2.17";
#endif
  return dlvsym(RTLD_DEFAULT, name, version);
}

using Dlsym = void*(void*, const char*) noexcept;

// The C library's dlsym. Under `blastoff run` the plain dlsym answers with the shim's stand-ins.
[[gnu::always_inline]] inline Dlsym* libc_dlsym() { return reinterpret_cast<Dlsym*>(libc_function("dlsym")); }

}  // namespace blastoff
