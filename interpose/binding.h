#pragma once

#include <atomic>

#include "core/engine_api.h"
#include "host/loader/loaded_objects.h"

namespace blastoff {

// Where one symbol leads for one calling library. Two libraries may mean different BLAS by the same name, even with
// different integer widths. A binding is never freed, and changes only to match no caller once its
// library is unloaded.
struct Binding {
  // The fast path reads only these.
  AddressRange callers;
  const Binding* next = nullptr;
  double gate = 0;        // Calls with less work go straight to the target.
  bool can_jump = false;  // Whether the target takes the caller's arguments as they are.
  CpuTarget target;

  Gate engine_gate{};
  bool is_configured = false;  // Whether the user had set anything.
  bool wide_caller = false;
  CpuTarget callers_own;  // For calls whose integers do not fit `target`.
  // Reference CBLAS and BLIS come back in through the Fortran name, from this code. That is not a new call.
  std::array<AddressRange, 2> cblas_wrappers{};
  SymbolName name{};
  Binding* next_unloadable = nullptr;  // Of any symbol.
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
