#pragma once

#include <atomic>

#include "core/engine_api.h"
#include "cpu_fallback/loaded_objects.h"

namespace blastoff {

// Where one symbol leads for one calling library. Two libraries may mean different BLAS by the same name, even with
// different integer widths. A binding never changes once it is published, and is never freed.
struct Binding {
  // The fast path reads only these.
  AddressRange callers;
  const Binding* next = nullptr;
  double gate = 0;  // Calls with less work go straight to `cpu`.
  CpuFunction cpu;

  double engine_gate = 0;
  bool wide_caller = false;
  CpuFunction callers_own;  // For calls whose integers do not fit `cpu`.
  // Reference CBLAS and BLIS come back in through the Fortran name, from this code. That is not a new call.
  AddressRange cblas_wrapper;
  SymbolName name{};
};

// The bindings of one symbol. Lock-free, so that neither fork nor the dynamic linker's lock can deadlock it.
class BindingList {
 public:
  const Binding* find(const void* caller) const {
    const Binding* binding = head_.load(std::memory_order_acquire);
    while (binding != nullptr && !binding->callers.contains(caller)) [[unlikely]] {
        binding = binding->next;
      }
    return binding;
  }

  const Binding& find_or_add(Symbol symbol, const void* caller);

 private:
  std::atomic<const Binding*> head_{nullptr};
};

// Ends the process as the dynamic linker does for a missing symbol. Returning would pass off an unwritten output as
// the result.
[[noreturn]] void fail_unresolved(const char* symbol, const char* cause);

}  // namespace blastoff
