#include "host/loader/loaded_objects.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "host/fork_gate.h"
#include "host/loader/dynamic_section.h"
#include "host/loader/libc_dlsym.h"

// The static linker defines these at the two ends of the object that it makes.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _end[];

namespace blastoff {
namespace {

LoadedObject describe(const dl_phdr_info& info, std::size_t position) {
  const std::span segments(info.dlpi_phdr, info.dlpi_phnum);
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    begin = std::min<std::uintptr_t>(begin, segment.p_vaddr);
    end = std::max<std::uintptr_t>(end, segment.p_vaddr + segment.p_memsz);
  }
  return {position, info.dlpi_name, {info.dlpi_addr + begin, end - begin}, segments, info.dlpi_addr};
}

// The C library leaves the lock that dl_iterate_phdr takes held in a child.
constinit ForkGate listing_gate;

// Fork handlers run in the reverse order. The gate closes last, because the work that the other handlers wait for
// may need to list objects.
[[gnu::constructor(101)]] void watch_for_fork() {
  pthread_atfork([] { listing_gate.before_fork(); }, [] { listing_gate.in_parent(); },
                 [] { listing_gate.in_child(); });
}

// Calls visit(info, position) on each object until `visit` returns true, and returns the number of calls. The
// dynamic linker holds a recursive lock meanwhile.
template <class Visitor>
std::size_t iterate(Visitor visit) {
  std::size_t visited = 0;
  auto visit_next = [&](const dl_phdr_info& info) { return visit(info, visited++); };
  using VisitNext = decltype(visit_next);
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) -> int { return (*static_cast<VisitNext*>(data))(*info); },
      &visit_next);
  return visited;
}

std::size_t count_objects() {
  return iterate([](const dl_phdr_info&, std::size_t) { return false; });
}

template <class Predicate>
std::optional<LoadedObject> first_object(Predicate accept) {
  std::optional<LoadedObject> found;
  const ForkGate::Passage passage(listing_gate);
  iterate([&](const dl_phdr_info& info, std::size_t position) {
    if (const LoadedObject object = describe(info, position); accept(object)) found = object;
    return found.has_value();
  });
  return found;
}

const std::size_t objects_at_start = loaded_object_count();

}  // namespace

std::size_t loaded_object_count() {
  const ForkGate::Passage passage(listing_gate);
  return count_objects();
}

std::optional<LoadedObject> loaded_object_at(std::size_t position) {
  return first_object([&](const LoadedObject& object) { return object.position == position; });
}

std::optional<LoadedObject> loaded_object_containing(const void* address) {
  return first_object([&](const LoadedObject& object) { return object.addresses.contains(address); });
}

std::uint64_t load_count() {
  std::uint64_t count = 0;
  const ForkGate::Passage passage(listing_gate);
  iterate([&](const dl_phdr_info& info, std::size_t) {
    count = info.dlpi_adds;
    return true;
  });
  return count;
}

void with_loaded_objects(void (*visit)(std::span<const LoadedObject>, void*), void* context) {
  const ForkGate::Passage passage(listing_gate);
  // The outer iteration only holds the lock.
  iterate([&](const dl_phdr_info&, std::size_t) {
    const std::size_t count = count_objects();
    auto* objects = static_cast<LoadedObject*>(std::calloc(count, sizeof(LoadedObject)));
    if (objects == nullptr) return true;
    iterate([&](const dl_phdr_info& info, std::size_t position) {
      objects[position] = describe(info, position);
      return position + 1 == count;
    });
    visit({objects, count}, context);
    std::free(objects);
    return true;
  });
}

AddressRange our_addresses() {
  const auto begin = reinterpret_cast<std::uintptr_t>(__ehdr_start);
  return {begin, reinterpret_cast<std::uintptr_t>(_end) - begin};
}

void* unless_ours(void* address) {
  const auto object = address != nullptr ? loaded_object_containing(address) : std::nullopt;
  const bool is_shim = object && std::string_view(DynamicSection(*object).soname()).starts_with("libblastoff.so");
  return is_shim ? nullptr : address;
}

// The executable's path is empty.
void* open_loaded(const char* path) { return dlopen(*path == '\0' ? nullptr : path, RTLD_LAZY | RTLD_NOLOAD); }

// The shim's dlclose is bypassed, because it would take the call for a change that the program makes.
void close_loaded(void* handle) {
  if (handle != nullptr) reinterpret_cast<decltype(&dlclose)>(libc_function("dlclose"))(handle);
}

void* symbol_in_scope_of(const LoadedObject& object, const char* name) {
  void* handle = open_loaded(object.path);
  if (handle == nullptr) return nullptr;
  void* address = libc_dlsym()(handle, name);
  close_loaded(handle);
  return address;
}

void keep_loaded(const LoadedObject& object) { open_loaded(object.path); }

// Unloading runs the exit handlers that were registered with the object's __dso_handle. The symbol is hidden, but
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
