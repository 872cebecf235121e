#include "interpose/engine_loader.h"

#include <dlfcn.h>
#include <strings.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <limits>

namespace blastoff {
namespace {

std::atomic<const EngineApi*> loaded_engine{nullptr};
std::atomic<bool> engine_failed{false};

void warn_on_stderr(const char* message, const char* detail) {
  static std::atomic<bool> warned{false};
  const char* level = secure_getenv("BLASTOFF_LOG");
  if ((level != nullptr && strcasecmp(level, "off") == 0) || warned.exchange(true)) return;
  dprintf(STDERR_FILENO, "blastoff: warning: %s%s\n", message, detail);
}

// Opens the engine beside the shim's real file. The origin is absolute even if LD_PRELOAD was not, so this still
// works after the program has changed directory.
void* open_engine() {
  Dl_info shim;
  void* handle = nullptr;
  std::array<char, PATH_MAX> directory{};
  if (dladdr1(&loaded_engine, &shim, &handle, RTLD_DL_LINKMAP) == 0) return nullptr;
  if (dlinfo(handle, RTLD_DI_ORIGIN, directory.data()) != 0) return nullptr;

  std::array<char, PATH_MAX + NAME_MAX + 1> path{};
  std::snprintf(path.data(), path.size(), "%s/%s", directory.data(), basename(shim.dli_fname));
  if (realpath(path.data(), directory.data()) == nullptr) return nullptr;
  *std::strrchr(directory.data(), '/') = '\0';
  std::snprintf(path.data(), path.size(), "%s/%s", directory.data(), BLASTOFF_ENGINE_FILE);
  return dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
}

bool user_set_something() {
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (std::strncmp(*variable, "BLASTOFF_", std::strlen("BLASTOFF_")) == 0) return true;
  }
  return false;
}

}  // namespace

// There is no lock: loading twice is harmless, and a thread that waited here might hold the dynamic linker's.
const EngineApi* engine() {
  const EngineApi* api = loaded_engine.load();
  if (api != nullptr || engine_failed.load()) return api;

  void* library = open_engine();
  void* entry = library != nullptr ? dlsym(library, kEngineEntryName) : nullptr;
  api = entry != nullptr ? reinterpret_cast<EngineEntry*>(entry)() : nullptr;
  if (api == nullptr) {
    const char* cause = dlerror();
    engine_failed = true;
    warn_on_stderr("every call stays on the CPU because the engine did not load: ",
                   cause != nullptr ? cause : BLASTOFF_ENGINE_FILE);
    return nullptr;
  }
  loaded_engine = api;
  return api;
}

double engine_gate(RoutineId routine) {
  if (!user_set_something()) return default_least_work(routine);
  const EngineApi* api = engine();
  return api != nullptr ? api->gate(routine) : std::numeric_limits<double>::infinity();
}

void warn(const char* format, ...) {
  std::array<char, 1024> message{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  if (const EngineApi* api = engine()) {
    api->warn(message.data());
  } else {
    warn_on_stderr(message.data(), "");
  }
}

}  // namespace blastoff
