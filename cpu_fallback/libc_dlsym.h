#pragma once

#include <dlfcn.h>

namespace blastoff {

using Dlsym = void*(void*, const char*) noexcept;

// The C library's own dlsym. Under `blastoff run` the plain name is ours, and answers with stand-ins.
// Always inline, because a sanitizer calls dlsym before instrumented code can run.
[[gnu::always_inline]] inline Dlsym* libc_dlsym() {
#if __GLIBC_PREREQ(2, 34)
  const char* version = "GLIBC_2.34";
#elif defined(__x86_64__)
  const char* version = "GLIBC_2.2.5";
#else
  const char* version = "GLIBC_2.17";
#endif
  return reinterpret_cast<Dlsym*>(dlvsym(RTLD_DEFAULT, "dlsym", version));
}

}  // namespace blastoff
