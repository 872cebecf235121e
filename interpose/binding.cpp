#include "interpose/binding.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

#include "cpu_fallback/callers_blas.h"
#include "cpu_fallback/finder.h"
#include "interpose/engine_loader.h"
#include "interpose/long_copy.h"
#include "interpose/process_exit.h"
#include "interpose/stand_in_api.h"
#include "interpose/surroundings.h"

namespace blastoff {
namespace {

// What the program found through a handle, if the call comes from the stand-in that it was given instead.
const void* original_behind(const void* caller) {
  return blastoff_original_behind != nullptr ? blastoff_original_behind(caller) : nullptr;
}

CpuFunction find_callers_own(Symbol symbol, const void* caller) {
  const void* original = original_behind(caller);
  return original != nullptr ? find_in_scope_of(original, symbol) : find_for_caller(symbol, caller);
}

AddressRange callers_like(const void* caller) {
  if (original_behind(caller) != nullptr) return {reinterpret_cast<std::uintptr_t>(caller), 1};
  if (const auto object = loaded_object_containing(caller)) return object->addresses;
  constexpr std::uintptr_t kPage = 4096;  // Generated code belongs to no object.
  return {reinterpret_cast<std::uintptr_t>(caller) & ~(kPage - 1), kPage};
}

// Null if the user has chosen none, or it lacks the routine.
CpuFunction find_in_chosen_blas(Symbol symbol, bool wide_caller) {
  const char* path = chosen_cpu_blas();
  if (*path == '\0') return {};
  void* library = open_blas(path, symbol, wide_caller);
  const char* fault = library == nullptr ? dlerror() : nullptr;
  const CpuFunction function = library != nullptr ? find_in_library(library, symbol, wide_caller) : CpuFunction{};
  // Few libraries have every extension, but one without GEMM is not what the user meant.
  if (fault == nullptr && function.address == nullptr && routine(symbol.routine).operation == Operation::gemm) {
    fault = "it lacks GEMM under the names that the program calls, or its integers are wider or of unknown width";
  }
  if (fault != nullptr) warn("cannot use BLASTOFF_CPU_BLAS=%s (%s); using the program's BLAS", path, fault);
  return function;
}

// In the chosen BLAS, the caller's own or OpenBLAS, in that order.
CpuFunction find_anywhere(Symbol symbol, const CpuFunction& own, bool wide_caller) {
  CpuFunction function = find_in_chosen_blas(symbol, wide_caller);
  if (function.address == nullptr) function = own;
  // Ours runs on the program's own GEMM, which is better than bringing a second BLAS into the process.
  if (function.address != nullptr || routine(symbol.routine).is_built_in()) return function;
  function = find_in_openblas(symbol, wide_caller);
  if (function.address != nullptr) return function;
  fail_unresolved(spell(symbol).data(), "no CPU BLAS has it; install OpenBLAS or set BLASTOFF_CPU_BLAS");
}

CpuTarget find_callers_target(Symbol symbol, Symbol gemm, const void* caller) {
  CpuTarget own;
  if (!routine(symbol.routine).is_always_built_in()) own.routine = find_callers_own(symbol, caller);
  if (symbol.routine == gemm.routine) {
    own.gemm = own.routine;
  } else if (own.routine.address == nullptr) {
    // If the caller's BLAS lacks the routine, its GEMM still tells the width of its integers.
    own.gemm = find_callers_own(gemm, caller);
  } else if (routine(symbol.routine).can_repay_copies()) {
    own.gemm = find_gemm_for(own.routine, gemm);
  }
  if (own.gemm.is_width_known) return own;
  // A built-in routine would have to guess the width, so the library's is better.
  if (routine(symbol.routine).is_always_built_in()) own.routine = find_callers_own(symbol, caller);
  own.gemm = {};
  return own;
}

// Whether the call must go to the caller's own routine as it is. Without the width, its arguments cannot be read.
// Without a GEMM, LAPACK could not be finished after a fault, and a program that brought no BLAS needs none from
// us.
bool can_only_forward(const CpuTarget& own, const Routine& row) {
  if (own.routine.address == nullptr) return false;
  return !own.routine.is_width_known || (row.is_lapack() && own.gemm.address == nullptr);
}

void find_target(Binding& binding, Symbol symbol, Symbol gemm) {
  const Routine& row = routine(symbol.routine);
  const CpuTarget& own = binding.callers_own;
  CpuTarget& target = binding.target;
  if (!routine(symbol.routine).is_always_built_in())
    target.routine = find_anywhere(symbol, own.routine, binding.wide_caller);
  if (row.can_repay_copies()) {
    target.gemm =
        symbol.routine == gemm.routine ? target.routine : find_anywhere(gemm, own.gemm, binding.wide_caller);
  }
  // The engine knows a library by its GEMM.
  if ((row.gains_only_by_reuse() || is_fortran_copy(symbol)) && target.routine.address != nullptr) {
    const CpuFunction beside = find_gemm_for(target.routine, gemm);
    if (beside.has_width(target.routine.wide_integers)) target.gemm = beside;
  }
  // A list of wide integers cannot be read as a list of narrow ones.
  if (row.operation == Operation::gemm_batch && target.routine.wide_integers != binding.wide_caller)
    target.routine = {};
}

void find_cblas_wrappers(Binding& binding, Symbol symbol, const void* caller) {
  const auto object = loaded_object_containing(caller);
  if (!object) return;
  const auto extent_of = [&](RoutineId id) {
    return function_extent(
        symbol_in_scope_of(*object, spell({id, {Convention::cblas, symbol.spelling.affixes}}).data()));
  };
  binding.cblas_wrappers[0] = extent_of(symbol.routine);
  // A row-major gerc comes back as geru.
  const Routine& row = routine(symbol.routine);
  if (row.operation == Operation::geru && is_complex(row.precision)) {
    binding.cblas_wrappers[1] = extent_of(routine_for(Operation::gerc, row.precision));
  }
}

Binding resolve(Symbol symbol, const void* caller) {
  Binding binding;
  binding.name = spell(symbol);
  binding.callers = callers_like(caller);
  const Routine& row = routine(symbol.routine);
  const Symbol gemm{routine_for(Operation::gemm, row.precision), symbol.spelling};
  binding.callers_own = find_callers_target(symbol, gemm, caller);
  binding.wide_caller = binding.callers_own.has_wide_integers() && row.operation != Operation::im2col;
  if (symbol.spelling.convention == Convention::fortran) find_cblas_wrappers(binding, symbol, caller);
  binding.is_configured = user_set_something();

  if (can_only_forward(binding.callers_own, row)) {
    binding.target = binding.callers_own;
    binding.engine_gate = kClosedGate;
  } else {
    find_target(binding, symbol, gemm);
    binding.engine_gate = is_fortran_copy(symbol) ? kClosedGate : engine_gate(symbol.routine);
  }
  const CpuFunction& function = binding.target.routine;
  binding.can_jump = function.address != nullptr && function.wide_integers == binding.wide_caller;
  binding.gate = binding.can_jump ? binding.engine_gate.offered : 0;
  dlerror();  // Our failed look-ups are not the host's errors.
  return binding;
}

// The bindings of libraries that dlclose may unload. Another library, with another BLAS, may then take their
// addresses.
constinit std::atomic<Binding*> unloadable_bindings{nullptr};

Binding* unloadable_binding_of(const void* caller) {
  Binding* binding = unloadable_bindings;
  while (binding != nullptr && !binding->callers.contains(caller)) binding = binding->next_unloadable;
  return binding;
}

void forget_library_of(void* caller) {
  while (Binding* stale = unloadable_binding_of(caller)) stale->callers.size = 0;
}

void forget_when_unloaded(Binding& binding, const void* caller) {
  const auto library = loaded_object_containing(caller);
  if (!library || was_loaded_at_start(*library)) return;
  if (unloadable_binding_of(caller) == nullptr)
    when_unloaded(*library, forget_library_of, const_cast<void*>(caller));
  while (!unloadable_bindings.compare_exchange_weak(binding.next_unloadable, &binding)) {
  }
}

}  // namespace

const Binding& BindingList::find_or_add(Symbol symbol, const void* caller) {
  if (const Binding* known = find(caller)) return *known;
  if (!is_fortran_copy(symbol)) note_a_call();  // The summary never lists those.
  void* memory = std::malloc(sizeof(Binding));
  if (memory == nullptr) fail_unresolved(spell(symbol).data(), "out of memory");
  // Threads that race here add equal bindings, which is harmless.
  auto* binding = new (memory) Binding(resolve(symbol, caller));
  forget_when_unloaded(*binding, caller);
  while (!head_.compare_exchange_weak(binding->next, binding)) {
  }
  return *binding;
}

void fail_unresolved(const char* symbol, const char* cause) {
  dprintf(STDERR_FILENO, "blastoff: cannot run %s: %s\n", symbol, cause);
  _exit(127);
}

}  // namespace blastoff
