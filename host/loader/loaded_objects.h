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

  const void* start() const { return reinterpret_cast<const void*>(begin); }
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

// How many objects the process has loaded so far, including the objects that it has unloaded since.
std::uint64_t load_count();

// Calls `visit` with all the objects, unless memory is short. `visit` runs under a lock of the dynamic linker, so
// no object can be unloaded meanwhile, but it must not call dlopen, dlsym or the other functions here.
void with_loaded_objects(void (*visit)(std::span<const LoadedObject>, void* context), void* context);
template <class Visitor>
void with_loaded_objects(Visitor visit) {
  with_loaded_objects([](auto objects, void* context) { (*static_cast<Visitor*>(context))(objects); }, &visit);
}

// The object that this code is linked into.
AddressRange our_addresses();

// Returns null in place of an export of blastoff, which would call itself for ever. A process may hold a second
// copy of the shim, from another installation, and the two would call each other.
void* unless_ours(void* address);

// The handle keeps the object loaded until close_loaded, which accepts null. Null if the object is not loaded.
void* open_loaded(const char* path);
void close_loaded(void* handle);

// Looks in the object and its dependencies. Null if the symbol is not there.
void* symbol_in_scope_of(const LoadedObject& object, const char* name);

// Stops dlclose from unmapping the object.
void keep_loaded(const LoadedObject& object);

// Has `callback(argument)` called when the object is unloaded, and at exit. If the callback cannot be registered,
// the object is kept loaded instead. Registering reads all of the object's initialised data.
void when_unloaded(const LoadedObject& object, void (*callback)(void*), void* argument);

// Whether the object came with the executable. All such objects share one symbol scope, and are never unloaded.
bool was_loaded_at_start(const LoadedObject& object);

// The code of the exported function that starts at `address`.
AddressRange function_extent(const void* address);

}  // namespace blastoff
