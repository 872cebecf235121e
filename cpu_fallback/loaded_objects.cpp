#include "cpu_fallback/loaded_objects.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>

namespace blastoff {
namespace {

AddressRange mapped_addresses(const dl_phdr_info& info) {
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
  for (const auto& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    begin = std::min<std::uintptr_t>(begin, segment.p_vaddr);
    end = std::max<std::uintptr_t>(end, segment.p_vaddr + segment.p_memsz);
  }
  return {info.dlpi_addr + begin, end - begin};
}

// `accept` runs under a lock of the dynamic linker, so it must not call dlopen or dlsym.
template <class Predicate>
std::optional<LoadedObject> first_object(Predicate accept) {
  struct Search {
    Predicate& accept;
    std::size_t position;
    std::optional<LoadedObject> found;
  } search{accept, 0, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& state = *static_cast<Search*>(data);
        const LoadedObject object{state.position++, info->dlpi_name, mapped_addresses(*info)};
        if (state.accept(object)) state.found = object;
        return state.found ? 1 : 0;
      },
      &search);
  return search.found;
}

void* open_loaded(const LoadedObject& object) {
  return dlopen(object.position == 0 ? nullptr : object.path, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

std::size_t loaded_object_count() {
  std::size_t count = 0;
  first_object([&](const LoadedObject&) { return ++count == 0; });
  return count;
}

std::optional<LoadedObject> loaded_object_at(std::size_t position) {
  return first_object([&](const LoadedObject& object) { return object.position == position; });
}

std::optional<LoadedObject> loaded_object_containing(const void* address) {
  return first_object([&](const LoadedObject& object) { return object.addresses.contains(address); });
}

void* symbol_in_scope_of(const LoadedObject& object, const char* name) {
  void* handle = open_loaded(object);
  if (handle == nullptr) return nullptr;
  void* address = dlsym(handle, name);
  dlclose(handle);
  return address;
}

void keep_loaded(const LoadedObject& object) { open_loaded(object); }

AddressRange function_extent(const void* address) {
  Dl_info info;
  void* entry = nullptr;
  if (dladdr1(address, &info, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr) return {};
  return {reinterpret_cast<std::uintptr_t>(address), static_cast<const ElfW(Sym)*>(entry)->st_size};
}

}  // namespace blastoff
