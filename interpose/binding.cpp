#include "interpose/binding.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

#include "cpu_fallback/finder.h"
#include "interpose/engine_loader.h"

namespace blastoff {
namespace {

AddressRange callers_like(const void* caller) {
  if (const auto object = loaded_object_containing(caller)) return object->addresses;
  constexpr std::uintptr_t kPage = 4096;  // Generated code belongs to no object.
  return {reinterpret_cast<std::uintptr_t>(caller) & ~(kPage - 1), kPage};
}

CpuFunction find_in_chosen_blas(Symbol symbol, bool wide_caller) {
  const char* path = secure_getenv("BLASTOFF_CPU_BLAS");
  if (path == nullptr || *path == '\0') return {};
  void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  const char* problem = library == nullptr ? dlerror() : "it lacks a routine, or has it only with wider integers";
  const CpuFunction function = library != nullptr ? find_in_library(library, symbol, wide_caller) : CpuFunction{};
  if (function.address == nullptr)
    warn("cannot use BLASTOFF_CPU_BLAS=%s (%s); using the program's BLAS", path, problem);
  return function;
}

Binding resolve(Symbol symbol, const void* caller) {
  Binding binding;
  binding.name = spell(symbol);
  binding.callers = callers_like(caller);
  binding.callers_own = find_for_caller(symbol, caller);
  binding.wide_caller = binding.callers_own.wide_integers;

  binding.cpu = find_in_chosen_blas(symbol, binding.wide_caller);
  if (binding.cpu.address == nullptr) binding.cpu = binding.callers_own;
  if (binding.cpu.address == nullptr) binding.cpu = find_in_openblas(symbol, binding.wide_caller);
  if (binding.cpu.address == nullptr) {
    fail_unresolved(binding.name.data(), "no CPU BLAS has it; install OpenBLAS or set BLASTOFF_CPU_BLAS");
  }

  if (symbol.spelling.convention == Convention::fortran) {
    const SymbolName wrapper = spell({symbol.routine, {Convention::cblas, symbol.spelling.affixes}});
    if (const auto object = loaded_object_containing(caller)) {
      binding.cblas_wrapper = function_extent(symbol_in_scope_of(*object, wrapper.data()));
    }
  }

  binding.engine_gate = engine_gate(symbol.routine);
  const bool integers_need_checking = binding.wide_caller != binding.cpu.wide_integers;
  binding.gate = integers_need_checking ? 0 : binding.engine_gate;
  dlerror();  // Our failed look-ups are not the host's errors.
  return binding;
}

}  // namespace

const Binding& BindingList::find_or_add(Symbol symbol, const void* caller) {
  if (const Binding* known = find(caller)) return *known;
  void* memory = std::malloc(sizeof(Binding));
  if (memory == nullptr) fail_unresolved(spell(symbol).data(), "out of memory");
  // Threads that race here add equal bindings, which is harmless.
  auto* binding = new (memory) Binding(resolve(symbol, caller));
  while (!head_.compare_exchange_weak(binding->next, binding)) {
  }
  return *binding;
}

void fail_unresolved(const char* symbol, const char* cause) {
  dprintf(STDERR_FILENO, "blastoff: cannot run %s: %s\n", symbol, cause);
  _exit(127);
}

}  // namespace blastoff
