#include "cpu_fallback/finder.h"

#include <dlfcn.h>

#include <atomic>

#include "cpu_fallback/integer_width.h"
#include "host/loader/libc_dlsym.h"

namespace blastoff {
namespace {

// An address in each BLAS that we loaded and the program had not: the chosen library and OpenBLAS in its widths.
constexpr std::size_t kMostBrought = 4;
constinit std::array<std::atomic<const void*>, kMostBrought> brought_libraries{};
constinit std::atomic<std::size_t> brought_count{0};

CpuFunction adopt(void* address, Spelling spelling) { return kept_loaded(with_probed_width(address, spelling)); }

// Names that promise wide integers come first if those are wanted. libblastrampoline has plain names too, which may
// lead nowhere, and it complains on stderr when they are probed.
std::array<Affixes, kAllAffixes.size()> affixes_to_try(bool wide) {
  using enum Affixes;
  return wide ? std::array{suffix64, scipy_suffix64, none, scipy} : kAllAffixes;
}

}  // namespace

CpuFunction kept_loaded(const CpuFunction& function) {
  if (const auto library = loaded_object_containing(function.address)) keep_loaded(*library);
  return function;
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
  const std::size_t first_new = loaded_object_count();
  void* library = dlopen(file, RTLD_LAZY | RTLD_LOCAL | (names_clash ? RTLD_DEEPBIND : 0));
  link_map* map = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return library;
  const auto object = loaded_object_containing(map->l_ld);
  if (object && object->position >= first_new) brought_libraries[brought_count++ % kMostBrought] = map->l_ld;
  return library;
}

bool was_brought_by_us(const LoadedObject& library) {
  return std::ranges::any_of(brought_libraries,
                             [&](const void* inside) { return library.addresses.contains(inside); });
}

CpuFunction find_in_library(void* library, Symbol symbol, bool wide_caller) {
  CpuFunction narrower;
  for (const Affixes affixes : affixes_to_try(wide_caller)) {
    symbol.spelling.affixes = affixes;
    const CpuFunction function = adopt(unless_ours(libc_dlsym()(library, spell(symbol).data())), symbol.spelling);
    if (function.address == nullptr || !function.is_width_known) continue;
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
    if (function.address == nullptr || !function.has_width(known.wide_integers)) continue;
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
