// The executable and shared libraries of this process, as the dynamic linker lists them.
#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace blastoff {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t size = 0;

  bool contains(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - begin < size; }
};

struct LoadedObject {
  std::size_t position;  // In load order. The executable is first.
  const char* path;
  AddressRange addresses;
  std::span<const ElfW(Phdr)> segments;
  std::uintptr_t load_bias;
};

std::size_t loaded_object_count();
std::optional<LoadedObject> loaded_object_at(std::size_t position);
std::optional<LoadedObject> loaded_object_containing(const void* address);

// Looks in the object and its dependencies. Null if the symbol is not there.
void* symbol_in_scope_of(const LoadedObject& object, const char* name);

// Stops dlclose from unmapping the object.
void keep_loaded(const LoadedObject& object);

// Has `callback(argument)` called when the object is unloaded, and at exit. If it cannot, it keeps the object
// loaded. It reads all of the object's initialised data.
void when_unloaded(const LoadedObject& object, void (*callback)(void*), void* argument);

// Whether the object came with the executable. All those share one symbol scope, and are never unloaded.
bool was_loaded_at_start(const LoadedObject& object);

// The code of the exported function that starts at `address`.
AddressRange function_extent(const void* address);

}  // namespace blastoff
