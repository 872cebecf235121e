#include "cpu_fallback/finder.h"

#include <dlfcn.h>

#include <bit>

#include "cpu_fallback/built_in.h"
#include "cpu_fallback/libc_dlsym.h"
#include "cpu_fallback/loaded_objects.h"

namespace blastoff {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8,
              "a 64-bit integer must also be readable as a 32-bit one, in a register and in memory");

// Null in place of blastoff's own export, which would call itself for ever.
void* unless_ours(void* address) {
  const auto shim = loaded_object_containing(reinterpret_cast<const void*>(&unless_ours));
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

// Names that promise wide integers come first if those are wanted. libblastrampoline has plain names too, which may
// lead nowhere, and it complains on stderr when they are probed.
std::array<Affixes, kAllAffixes.size()> affixes_to_try(bool wide) {
  using enum Affixes;
  return wide ? std::array{suffix64, scipy_suffix64, none, scipy} : kAllAffixes;
}

// A library opened with RTLD_GLOBAL does not rebind the modules that were loaded before it.
bool was_visible_to(const LoadedObject& caller, const void* global_definition) {
  const auto library = loaded_object_containing(global_definition);
  return library && (was_loaded_at_start(*library) || library->position < caller.position);
}

void* address_for_caller(const char* name, const void* caller) {
  void* global = dlsym(RTLD_NEXT, name);
  const auto calling_object = loaded_object_containing(caller);
  // Python's modules and other plug-ins load their BLAS privately, where RTLD_NEXT does not look.
  if (calling_object && !was_visible_to(*calling_object, global)) {
    if (void* own = unless_ours(symbol_in_scope_of(*calling_object, name))) return own;
  }
  return global;
}

// For when a tail call or generated code hides the caller. Narrow integers are the safer guess: a wide value can be
// read as a narrow one, but not the other way round.
CpuFunction guess(Symbol symbol) {
  CpuFunction first = adopt(nullptr, symbol.spelling);
  for (std::size_t position = 0; const auto object = loaded_object_at(position); ++position) {
    const CpuFunction function =
        adopt(unless_ours(symbol_in_scope_of(*object, spell(symbol).data())), symbol.spelling);
    if (function.address == nullptr) continue;
    if (function.wide_integers == symbol.spelling.has_suffix()) return function;
    if (first.address == nullptr) first = function;
  }
  return first;
}

}  // namespace

CpuFunction find_for_caller(Symbol symbol, const void* caller) {
  const CpuFunction function = adopt(address_for_caller(spell(symbol).data(), caller), symbol.spelling);
  // Our own version is safer than one from a library that the caller may know nothing of.
  return function.address != nullptr || is_built_in(symbol.routine) ? function : guess(symbol);
}

CpuFunction find_in_scope_of(const void* function, Symbol symbol) {
  const auto library = loaded_object_containing(function);
  return adopt(library ? unless_ours(symbol_in_scope_of(*library, spell(symbol).data())) : nullptr,
               symbol.spelling);
}

bool is_in_a_whole_blas(const void* function, Symbol symbol) {
  const auto library = loaded_object_containing(function);
  // The executable's scope is the global one, in which the shim hides the library's other routines.
  if (!library || library->position == 0) return false;
  const auto find = [&](RoutineId id) { return symbol_in_scope_of(*library, spell({id, symbol.spelling}).data()); };
  return find(symbol.routine) == function &&
         find(routine_for(Operation::gemm, routine(symbol.routine).precision)) != nullptr &&
         (symbol.spelling.has_suffix() || find(RoutineId::isamax) != nullptr);
}

// If the program's BLAS has wide integers under plain names, another library's internal calls must not reach it.
// Otherwise deep binding is avoided, because it bypasses the program's error handler and allocator.
void* open_blas(const char* file, Symbol symbol, bool wide_caller) {
  const bool names_clash = wide_caller && !symbol.spelling.has_suffix();
  return dlopen(file, RTLD_LAZY | RTLD_LOCAL | (names_clash ? RTLD_DEEPBIND : 0));
}

CpuFunction find_in_library(void* library, Symbol symbol, bool wide_caller) {
  CpuFunction narrower;
  for (const Affixes affixes : affixes_to_try(wide_caller)) {
    symbol.spelling.affixes = affixes;
    const CpuFunction function = adopt(unless_ours(libc_dlsym()(library, spell(symbol).data())), symbol.spelling);
    if (function.address == nullptr) continue;
    if (function.wide_integers == wide_caller) return function;
    // LAPACK writes integers too.
    if (wide_caller && !routine(symbol.routine).is_lapack()) narrower = function;
  }
  return narrower;
}

CpuFunction find_beside(const CpuFunction& known, RoutineId id) {
  CpuFunction found;
  for (const Affixes affixes : affixes_to_try(known.wide_integers)) {
    const CpuFunction function = find_in_scope_of(known.address, {id, {known.convention, affixes}});
    if (function.address == nullptr || function.wide_integers != known.wide_integers) continue;
    found = function;
    break;
  }
  dlerror();  // Our failed look-ups are not the host's errors.
  return found;
}

CpuFunction find_in_openblas(Symbol symbol, bool wide_caller) {
  const auto find_in = [&](const char* file) {
    void* library = open_blas(file, symbol, wide_caller);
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
