#include "host/loader/imports.h"

#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <new>

namespace blastoff {
namespace {

// The lists here are lock-free, so that neither fork nor the dynamic linker's lock can deadlock them.
// Threads that race add equal nodes, which is harmless.
template <class Node>
Node* push_new(std::atomic<Node*>& head, auto... members) {
  void* memory = std::malloc(sizeof(Node));
  if (memory == nullptr) return nullptr;
  auto* node = new (memory) Node{members...};
  while (!head.compare_exchange_weak(node->next, node)) {
  }
  return node;
}

// Returns the next node.
template <class Node>
Node* free_node(Node* node) {
  Node* next = node->next;
  std::free(node);
  return next;
}

struct Definition {
  const char* name;  // In the importer's string table.
  void* address;
  Definition* next = nullptr;
};

// A library that has some of an importer's definitions.
struct Provider {
  AddressRange addresses;
  void* handle;  // Keeps the library loaded. Null if the importer depends on the library.
  Provider* next = nullptr;
};

// An object with recorded imports. It is never freed.
struct Importer {
  AddressRange addresses;
  // The load count when the object's destructors began. They may still call BLAS, so the record stays valid until
  // the next load, which may reuse the addresses.
  std::atomic<std::uint64_t> finalized_at{0};
  std::atomic<Definition*> definitions{nullptr};
  std::atomic<Provider*> providers{nullptr};
  Importer* next = nullptr;

  bool is_current() const { return finalized_at == 0 || finalized_at == load_count(); }
};

constinit std::atomic<Importer*> importers{nullptr};

// Null if memory is short.
Importer* importer_for(const LoadedObject& object) {
  for (Importer* known = importers; known != nullptr; known = known->next) {
    if (known->addresses.begin == object.addresses.begin && known->is_current()) return known;
  }
  Importer* added = push_new(importers, object.addresses);
  const auto finalize = [](void* importer) { static_cast<Importer*>(importer)->finalized_at = load_count(); };
  if (added != nullptr && !was_loaded_at_start(object)) when_unloaded(object, finalize, added);
  return added;
}

// The dynamic linker too keeps a library loaded for an object that is bound to it but does not depend on it.
void keep_provider(Importer& importer, const LoadedObject& object, const void* definition) {
  if (importer.addresses.contains(definition)) return;
  for (const Provider* known = importer.providers; known != nullptr; known = known->next) {
    if (known->addresses.contains(definition)) return;
  }
  const auto library = loaded_object_containing(definition);
  if (!library) return;
  bool is_dependency = false;
  with_loaded_objects([&](std::span<const LoadedObject> objects) {
    is_dependency = needs(object, *library, objects.first(std::min(library->position, objects.size())));
  });
  push_new(importer.providers, library->addresses, is_dependency ? nullptr : open_loaded(library->path));
}

void release(Importer& importer) {
  for (Definition* definition = importer.definitions.exchange(nullptr); definition != nullptr;) {
    definition = free_node(definition);
  }
  for (Provider* provider = importer.providers.exchange(nullptr); provider != nullptr;) {
    // A handle that was opened in a destructor came too late to keep its library, and is no longer valid.
    if (loaded_object_containing(provider->addresses.start())) close_loaded(provider->handle);
    provider = free_node(provider);
  }
}

// Destructors also run at exit, which unloads nothing.
Importer* unloaded_importer_with_definitions() {
  Importer* importer = importers;
  for (; importer != nullptr; importer = importer->next) {
    if (importer->finalized_at == 0 || importer->definitions == nullptr) continue;
    if (!loaded_object_containing(importer->addresses.start())) break;
  }
  return importer;
}

}  // namespace

bool leads_to_shim(const Import& import) {
  if (!our_addresses().contains(import.target)) return false;
  return std::strcmp(import.name, "dlopen") != 0 && std::strcmp(import.name, "dlclose") != 0;
}

void* definition_of(const Import& import, const LookupScope& scope) {
  Importer* importer = importer_for(*scope.object());
  if (importer == nullptr) return scope.find(import.name, import.version);
  for (const Definition* known = importer->definitions; known != nullptr; known = known->next) {
    if (known->name == import.name) return known->address;
  }
  void* address = scope.find(import.name, import.version);
  if (address == nullptr) return nullptr;
  keep_provider(*importer, *scope.object(), address);
  push_new(importer->definitions, import.name, address);
  return address;
}

// The objects that came with the executable are left out: they have only the global scope, where nothing can be put
// in front of a definition.
void record_bound_imports() {
  static constinit std::atomic<std::uint64_t> recorded_loads{0};
  const std::uint64_t loads = load_count();
  const std::uint64_t new_loads = loads - recorded_loads.exchange(loads);
  if (new_loads == 0) return;
  const auto is_unloadable = [](const LoadedObject& object, const Import&) { return !was_loaded_at_start(object); };
  for_each_importer(new_loads, is_unloadable, [](const LookupScope& scope) {
    DynamicSection(*scope.object()).find_import([&](const Import& import) {
      if (leads_to_shim(import)) definition_of(import, scope);
      return false;
    });
  });
  dlerror();  // Our failed look-ups are not the host's errors.
}

void release_unused_definitions() {
  // A provider that is released may be an importer itself, so each search starts afresh.
  while (Importer* importer = unloaded_importer_with_definitions()) release(*importer);
}

}  // namespace blastoff
