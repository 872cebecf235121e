#include "host/loader/lookup_scope.h"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

#include "host/loader/libc_dlsym.h"

namespace blastoff {
namespace {

using Objects = std::span<const LoadedObject>;

// An object that an earlier object needs was loaded by the same call of dlopen, so going back leads to the call's
// root.
const LoadedObject& first_root_of(const LoadedObject& object, Objects objects) {
  const LoadedObject* root = &object;
  for (std::size_t position = object.position; position-- > 0;) {
    if (needs(objects[position], *root, objects.first(root->position))) root = &objects[position];
  }
  return *root;
}

// Copies the paths of `object` and of its direct and indirect dependants to their positions in `paths`.
void copy_paths_of_dependants(const LoadedObject& object, Objects objects, char** paths) {
  paths[object.position] = strdup(object.path);
  if (paths[object.position] == nullptr) return;
  for (const LoadedObject& other : objects) {
    if (paths[other.position] != nullptr || !needs(other, object, objects.first(object.position))) continue;
    copy_paths_of_dependants(other, objects, paths);
  }
}

bool has_version(const void* definition) {
  Dl_info info;
  void* symbol = nullptr;
  const auto library = loaded_object_containing(definition);
  if (!library || dladdr1(definition, &info, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return false;
  return DynamicSection(*library).version_of(*static_cast<const ElfW(Sym)*>(symbol)) != nullptr;
}

// An import that asks for a version also accepts a definition without a version, which dlvsym would pass over.
void* find_in_handle(void* handle, const char* name, const char* version) {
  void* definition = libc_dlsym()(handle, name);
  if (version != nullptr && (definition == nullptr || has_version(definition))) {
    definition = dlvsym(handle, name, version);
  }
  return definition;
}

// The dynamic linker cannot be asked to go on after a second copy of the shim. That copy was loaded at the start,
// and up to there the global scope is in load order.
void* find_after_shims(const char* name, const char* version) {
  void* definition = find_in_handle(RTLD_NEXT, name, version);
  if (definition == unless_ours(definition)) return definition;
  auto object = loaded_object_containing(definition);
  while (object && (object = loaded_object_at(object->position + 1)) && was_loaded_at_start(*object)) {
    definition = unless_ours(symbol_in_scope_of(*object, name));
    if (object->addresses.contains(definition)) return definition;
  }
  return nullptr;
}

}  // namespace

bool needs(const LoadedObject& dependant, const LoadedObject& library, Objects earlier) {
  const std::array names{library.path, basename(library.path), DynamicSection(library).soname()};
  return DynamicSection(dependant).needs_any([&](std::string_view needed) {
    const auto has_the_soname = [&](const LoadedObject& other) { return needed == DynamicSection(other).soname(); };
    return std::ranges::count(names, needed) > 0 && std::ranges::none_of(earlier, has_the_soname);
  });
}

// Paths are copied, because dlopen cannot be called while the list is locked, and once the list is unlocked an
// object may be unloaded.
LookupScope::LookupScope(const void* address) {
  char* root_path = nullptr;
  with_loaded_objects([&](Objects objects) {
    for (const LoadedObject& object : objects) {
      if (object.addresses.contains(address)) root_path = strdup(first_root_of(object, objects).path);
    }
  });
  if (root_path != nullptr) first_root_ = open_loaded(root_path);
  std::free(root_path);
  if (first_root_ != nullptr) object_ = loaded_object_containing(address);
}

LookupScope::~LookupScope() { close_loaded(first_root_); }

void* LookupScope::find(const char* name, const char* version) const {
  void* definition = find_after_shims(name, version);
  if (definition != nullptr || !object_) return definition;
  definition = unless_ours(find_in_handle(first_root_, name, version));
  return definition != nullptr ? definition : find_through_later_roots(name, version);
}

// A dependant that is no root follows its root in load order, and has a part of the root's scope. So searching
// every dependant gives the same answer as searching the roots alone.
void* LookupScope::find_through_later_roots(const char* name, const char* version) const {
  std::span<char*> paths;
  with_loaded_objects([&](Objects objects) {
    const auto object = std::ranges::find(objects, object_->addresses.begin,
                                          [](const LoadedObject& other) { return other.addresses.begin; });
    auto* memory = static_cast<char**>(std::calloc(objects.size(), sizeof(char*)));
    if (memory == nullptr) return;
    paths = {memory, objects.size()};
    if (object != objects.end()) copy_paths_of_dependants(*object, objects, memory);
  });
  void* definition = nullptr;
  for (char* path : paths) {
    void* dependant = path != nullptr && definition == nullptr ? open_loaded(path) : nullptr;
    if (dependant != nullptr) definition = unless_ours(find_in_handle(dependant, name, version));
    close_loaded(dependant);
    std::free(path);
  }
  std::free(paths.data());
  return definition;
}

}  // namespace blastoff
