// The part of faulty_opencl.cpp that makes the process short of memory or threads.

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "fault_plan.h"

extern "C" void* __libc_malloc(std::size_t bytes);

namespace {

// The engine's libstdc++ is inside it, so this covers its `new`, its exceptions and its std::thread.
bool is_in_engine(void* caller) {
  dl_find_object object;
  return _dl_find_object(caller, &object) == 0 &&
         std::string_view(object.dlfo_link_map->l_name).ends_with("/libblastoff_engine.so");
}

bool is_at_thread_limit() {
  const char* most = std::getenv("MOST_THREADS");
  if (most == nullptr) return false;
  DIR* threads = opendir("/proc/self/task");
  long count = 0;
  while (const dirent* entry = readdir(threads)) count += entry->d_name[0] != '.' ? 1 : 0;
  closedir(threads);
  return count >= std::atol(most);
}

}  // namespace

extern "C" void* malloc(std::size_t size) noexcept {
  if (!is_in_engine(__builtin_return_address(0)) || !strikes(Fault::allocation, "malloc"))
    return __libc_malloc(size);
  errno = ENOMEM;
  return nullptr;
}

extern "C" int pthread_create(pthread_t* newthread, const pthread_attr_t* attr, void* (*start_routine)(void*),
                              void* arg) noexcept {
  static const auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  const bool is_struck = is_in_engine(__builtin_return_address(0)) && strikes(Fault::thread, "pthread_create");
  return is_struck || is_at_thread_limit() ? EAGAIN : real(newthread, attr, start_routine, arg);
}
