// The dlsym of libblastoff_by_handle.so. A look-up through a handle never sees a preload, so this answers it with a
// stand-in that leads to the shim. The handle, and every other look-up, are the dynamic linker's own.

#include <cerrno>
#include <cstring>

#include "cpu_fallback/finder.h"
#include "host/loader/libc_dlsym.h"
#include "host/loader/loaded_objects.h"
#include "interpose/stand_ins.h"

namespace blastoff {
namespace {

// Another preload may wrap dlsym too.
[[gnu::always_inline]] inline Dlsym* next_dlsym() {
  static constinit Dlsym* found = nullptr;
  Dlsym* next = __atomic_load_n(&found, __ATOMIC_RELAXED);
  if (next == nullptr) next = reinterpret_cast<Dlsym*>(libc_dlsym()(RTLD_NEXT, "dlsym"));
  __atomic_store_n(&found, next, __ATOMIC_RELAXED);
  return next;
}

// Only level 3 and LAPACK can gain. The rest keep their direct calls.
std::optional<Symbol> symbol_worth_catching(const char* name) {
  for (const Routine& row : kRoutines) {
    if (!row.can_repay_copies() || std::strstr(name, row.name.data()) == nullptr) continue;
    for (const Convention convention : {Convention::cblas, Convention::fortran}) {
      for (const Affixes affixes : kAllAffixes) {
        const Symbol symbol{row.id, {convention, affixes}};
        if (std::strcmp(name, spell(symbol).data()) == 0) return symbol;
      }
    }
  }
  return {};
}

// libmkl_rt, FlexiBLAS and libblastrampoline look up the routines that they pass calls on to. Such a call has been
// through the shim already.
bool defines(const void* caller, const char* name) {
  const auto object = loaded_object_containing(caller);
  return object && object->addresses.contains(symbol_in_scope_of(*object, name));
}

void* entry_point_named(const char* name) {
  void* shim = dlopen(BLASTOFF_SHIM_FILE, RTLD_LAZY | RTLD_NOLOAD);  // It is never unloaded.
  return shim != nullptr ? libc_dlsym()(shim, name) : nullptr;
}

void* stand_in_if_safe(void* original, Symbol symbol, const char* name, const void* caller) {
  void* entry_point = entry_point_named(name);
  if (entry_point == nullptr || entry_point == original) return nullptr;
  if (defines(caller, name) || !is_in_a_whole_blas(original, symbol)) return nullptr;
  return stand_in_for(original, symbol, entry_point);
}

[[gnu::noinline]] void* look_up_in_handle(void* handle, const char* name) noexcept {
  void* original = next_dlsym()(handle, name);
  const auto symbol = original != nullptr ? symbol_worth_catching(name) : std::nullopt;
  if (!symbol) return original;
  const int callers_errno = errno;
  void* stand_in = stand_in_if_safe(original, *symbol, name, __builtin_return_address(0));
  dlerror();  // Our failed look-ups are not the host's errors.
  errno = callers_errno;
  return stand_in != nullptr ? stand_in : original;
}

}  // namespace
}  // namespace blastoff

// This must end in a jump: RTLD_NEXT and RTLD_DEFAULT depend on the caller, which is found by its return address.
extern "C" [[gnu::visibility("default")]] void* dlsym(void* __restrict handle,
                                                      const char* __restrict name) noexcept {
  const bool is_real_handle = handle != RTLD_NEXT && handle != RTLD_DEFAULT;
  return (is_real_handle ? blastoff::look_up_in_handle : blastoff::next_dlsym())(handle, name);
}
