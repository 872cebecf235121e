#include "cpu_fallback/loaded_objects.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>

#include "core/fork_gate.h"
#include "cpu_fallback/libc_dlsym.h"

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

// The C library leaves the lock that dl_iterate_phdr takes held in a child.
constinit ForkGate listing_gate;

// Fork handlers run in the reverse order. This comes last, because what the others wait for may need to list
// objects.
[[gnu::constructor(101)]] void watch_for_fork() {
  pthread_atfork([] { listing_gate.before_fork(); }, [] { listing_gate.in_parent(); },
                 [] { listing_gate.in_child(); });
}

// `accept` runs under a lock of the dynamic linker, so it must not call dlopen or dlsym.
template <class Predicate>
std::optional<LoadedObject> first_object(Predicate accept) {
  struct Search {
    Predicate& accept;
    std::size_t position;
    std::optional<LoadedObject> found;
  } search{accept, 0, {}};
  const ForkGate::Passage passage(listing_gate);
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& state = *static_cast<Search*>(data);
        const LoadedObject object{state.position++,
                                  info->dlpi_name,
                                  mapped_addresses(*info),
                                  {info->dlpi_phdr, info->dlpi_phnum},
                                  info->dlpi_addr};
        if (state.accept(object)) state.found = object;
        return state.found ? 1 : 0;
      },
      &search);
  return search.found;
}

void* open_loaded(const LoadedObject& object) {
  return dlopen(object.position == 0 ? nullptr : object.path, RTLD_LAZY | RTLD_NOLOAD);
}

const std::size_t objects_at_start = loaded_object_count();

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
  void* address = libc_dlsym()(handle, name);
  dlclose(handle);
  return address;
}

void keep_loaded(const LoadedObject& object) { open_loaded(object); }

// Unloading runs the exit handlers that were registered with the object's __dso_handle. That symbol is hidden, but
// it is an initialised word that points to itself. Any other such word only adds a handler that runs at exit.
// The search crosses variables that are not ours, so sanitizers must not judge it.
__attribute__((no_sanitize("address", "thread"))) void when_unloaded(const LoadedObject& object,
                                                                     void (*callback)(void*), void* argument) {
  bool registered = false;
  for (const auto& segment : object.segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const std::uintptr_t begin = object.load_bias + segment.p_vaddr;
    for (std::uintptr_t word = (begin + 7) / 8 * 8; word + 8 <= begin + segment.p_filesz; word += 8) {
      if (*reinterpret_cast<const volatile std::uintptr_t*>(word) != word) continue;
      registered |= abi::__cxa_atexit(callback, argument, reinterpret_cast<void*>(word)) == 0;
    }
  }
  if (!registered) keep_loaded(object);
}

bool was_loaded_at_start(const LoadedObject& object) { return object.position < objects_at_start; }

AddressRange function_extent(const void* address) {
  Dl_info info;
  void* entry = nullptr;
  if (dladdr1(address, &info, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr) return {};
  return {reinterpret_cast<std::uintptr_t>(address), static_cast<const ElfW(Sym)*>(entry)->st_size};
}

}  // namespace blastoff
