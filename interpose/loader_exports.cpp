// The shim's dlopen and dlclose. They pass every call on unchanged, and only give host/loader/imports.h its turn
// before a scope changes.

#include <dlfcn.h>

#include <cerrno>
#include <cstring>

#include "host/loader/imports.h"
#include "host/loader/libc_dlsym.h"
#include "interpose/engine_loader.h"

namespace blastoff {
namespace {

// Another preload may wrap these too. Nothing follows a shim that is linked after the C library.
template <class Function>
Function* next_function(const char* name) {
  void* next = libc_dlsym()(RTLD_NEXT, name);
  return reinterpret_cast<Function*>(next != nullptr ? next : libc_function(name));
}

void keeping_errno(void (*step)()) {
  const int callers_errno = errno;
  step();
  errno = callers_errno;
}

}  // namespace
}  // namespace blastoff

// This must end in a jump: the search path and $ORIGIN are the caller's, which is found by its return address.
extern "C" [[gnu::visibility("default")]] void* dlopen(const char* file, int mode) noexcept {
  using namespace blastoff;
  if (file != nullptr && std::strstr(file, "libOpenCL") != nullptr) program_opened_opencl = true;
  if ((mode & RTLD_GLOBAL) != 0) keeping_errno(record_bound_imports);
  return next_function<decltype(dlopen)>("dlopen")(file, mode);
}

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  using namespace blastoff;
  keeping_errno(record_bound_imports);
  const int status = next_function<decltype(dlclose)>("dlclose")(handle);
  if (status == 0) keeping_errno(release_unused_definitions);
  return status;
}
