// Where each import that leads to the shim would lead without it.
//
// The dynamic linker binds an import once: as its object is loaded, or lazily at the first call. The shim learns of
// an import only at the first call, when the scopes may have changed. Only dlclose and dlopen with RTLD_GLOBAL
// change an answer, so before either of them the shim records the definition of every import that is bound already.
#pragma once

#include <cstdlib>

#include "host/loader/lookup_scope.h"

namespace blastoff {

// Whether the import is bound to one of the shim's BLAS or LAPACK names.
bool leads_to_shim(const Import& import);

// Resolves an import of the scope's object, or returns null. The definition stays loaded as long as the object.
void* definition_of(const Import& import, const LookupScope& scope);

// Records the bound imports of the objects that were loaded since the last call.
void record_bound_imports();

// Lets go of the libraries that were kept only for objects that are now unloaded.
void release_unused_definitions();

// Calls `visit` with the scope of each object, among the `newest`, that has a bound import for which `accept`
// holds. `accept` runs under the lock of with_loaded_objects.
template <class Predicate, class Visitor>
void for_each_importer(std::size_t newest, Predicate accept, Visitor visit) {
  std::span<const void*> addresses;
  with_loaded_objects([&](std::span<const LoadedObject> objects) {
    auto* memory = static_cast<const void**>(std::calloc(objects.size(), sizeof(void*)));
    if (memory == nullptr) return;
    std::size_t count = 0;
    for (const LoadedObject& object : objects.last(std::min(newest, objects.size()))) {
      const auto is_wanted = [&](const Import& import) { return leads_to_shim(import) && accept(object, import); };
      if (DynamicSection(object).find_import(is_wanted)) memory[count++] = object.addresses.start();
    }
    addresses = {memory, count};
  });
  for (const void* address : addresses) {
    if (const LookupScope scope(address); scope.object()) visit(scope);
  }
  std::free(addresses.data());
}

}  // namespace blastoff
