#include "cpu_fallback/finder.h"

#include <dlfcn.h>

#include <bit>

#include "cpu_fallback/built_in.h"
#include "cpu_fallback/loaded_objects.h"

namespace blastoff {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8,
              "a 64-bit integer must also be readable as a 32-bit one, in a register and in memory");

// The objects before this position came with the executable, and all of them share one symbol scope.
const std::size_t objects_at_start = loaded_object_count();

// Null in place of blastoff's own export, which would call itself for ever.
void* unless_ours(void* address) {
  const auto shim = loaded_object_containing(&objects_at_start);
  return shim && shim->addresses.contains(address) ? nullptr : address;
}

// A name does not tell the width: Debian's libopenblas64 exports plain `dgemm_`. So ask isamax about a vector
// whose length is 3 in 32 bits and negative in 64, to which it answers 0.
bool has_wide_integers(const LoadedObject& library, Spelling spelling) {
  if (spelling.has_suffix()) return true;
  void* isamax = unless_ours(symbol_in_scope_of(library, spell("isamax", spelling).data()));
  if (isamax == nullptr) {
    // NumPy's OpenBLAS renames everything but a few routines, and those have its 64-bit integers under plain names.
    return std::ranges::any_of(std::array{Affixes::suffix64, Affixes::scipy_suffix64}, [&](Affixes affixes) {
      return unless_ours(symbol_in_scope_of(library, spell("isamax", {spelling.convention, affixes}).data())) !=
             nullptr;
    });
  }
  const Index length = -(Index{1} << 32) + 3;
  const Index increment = 1;
  const std::array<float, 3> values{1, 2, 1};
  if (spelling.convention == Convention::cblas) {
    return reinterpret_cast<int (*)(Index, const float*, Index)>(isamax)(length, values.data(), increment) == 0;
  }
  using FortranIsamax = int (*)(const Index*, const float*, const Index*);
  return reinterpret_cast<FortranIsamax>(isamax)(&length, values.data(), &increment) == 0;
}

CpuFunction adopt(void* address, Spelling spelling) {
  const auto library = loaded_object_containing(address);
  if (!library) return {nullptr, spelling.convention, spelling.has_suffix()};
  keep_loaded(*library);
  return {address, spelling.convention, has_wide_integers(*library, spelling)};
}

// A library opened with RTLD_GLOBAL does not rebind the modules that were loaded before it.
bool was_visible_to(const LoadedObject& caller, const void* global_definition) {
  const auto library = loaded_object_containing(global_definition);
  return library && (library->position < objects_at_start || library->position < caller.position);
}

void* address_for_caller(const char* name, const void* caller, bool guess) {
  void* global = dlsym(RTLD_NEXT, name);
  const auto calling_object = loaded_object_containing(caller);
  // Python's modules and other plug-ins load their BLAS privately, where RTLD_NEXT does not look.
  if (calling_object && !was_visible_to(*calling_object, global)) {
    if (void* own = unless_ours(symbol_in_scope_of(*calling_object, name))) return own;
  }
  if (global != nullptr || !guess) return global;
  // A tail call or generated code hides the caller.
  for (std::size_t position = 0; const auto object = loaded_object_at(position); ++position) {
    if (void* any = unless_ours(symbol_in_scope_of(*object, name))) return any;
  }
  return nullptr;
}

}  // namespace

CpuFunction find_for_caller(Symbol symbol, const void* caller) {
  // Our own version is safer than one from a library that the caller may know nothing of.
  return adopt(address_for_caller(spell(symbol).data(), caller, !is_built_in(symbol.routine)), symbol.spelling);
}

CpuFunction find_in_library(void* library, Symbol symbol, bool wide_caller) {
  CpuFunction narrower;
  for (const Affixes affixes : kAllAffixes) {
    symbol.spelling.affixes = affixes;
    const CpuFunction function = adopt(unless_ours(dlsym(library, spell(symbol).data())), symbol.spelling);
    if (function.address == nullptr) continue;
    if (function.wide_integers == wide_caller) return function;
    if (wide_caller) narrower = function;
  }
  return narrower;
}

CpuFunction find_in_openblas(Symbol symbol, bool wide_caller) {
  const auto find_in = [&](const char* file) {
    void* library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    return library != nullptr ? find_in_library(library, symbol, wide_caller) : CpuFunction{};
  };
  if (wide_caller) {
    for (const char* file : {"libopenblas64_.so.0", "libopenblas64.so.0"}) {
      if (const CpuFunction function = find_in(file); function.address != nullptr) return function;
    }
  }
  return find_in("libopenblas.so.0");
}

}  // namespace blastoff
