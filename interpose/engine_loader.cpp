#include "interpose/engine_loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstdlib>
#include <limits>

#include "host/fork_gate.h"
#include "interpose/process_exit.h"
#include "interpose/surroundings.h"

namespace blastoff {
namespace {

std::atomic<const EngineApi*> loaded_engine{nullptr};
std::atomic<bool> engine_failed{false};

// A child must not inherit an engine that is half loaded, or whose fork handlers came too late for its fork.
constinit ForkGate loading_gate;
std::atomic<bool> was_loaded_before_fork{false};

[[gnu::constructor]] void watch_for_fork() {
  const auto before_fork = [] {
    was_loaded_before_fork = loaded_engine != nullptr;
    loading_gate.before_fork();
  };
  const auto in_child = [] {
    loading_gate.in_child();
    if (!was_loaded_before_fork && loaded_engine.exchange(nullptr) != nullptr) engine_failed = true;
  };
  pthread_atfork(before_fork, [] { loading_gate.in_parent(); }, in_child);
}

void warn_on_stderr(const char* message, const char* detail) {
  static std::atomic<bool> warned{false};
  const char* level = secure_getenv("BLASTOFF_LOG");
  if ((level != nullptr && strcasecmp(level, "off") == 0) || warned.exchange(true)) return;
  dprintf(STDERR_FILENO, "blastoff: warning: %s%s\n", message, detail);
}

void* open_engine(const char* folder) {
  const auto path = heap_path();
  if (!path) return nullptr;
  std::snprintf(path->data(), path->size(), "%s/%s", folder, BLASTOFF_ENGINE_FILE);
  return dlopen(path->data(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

// There is no lock: loading twice is harmless, and a thread that waited here might hold the dynamic linker's.
const EngineApi* engine() {
  const EngineApi* api = loaded_engine.load();
  if (api != nullptr || engine_failed.load()) return api;
  // OpenCL's loader would take its drivers from an environment that the program must not trust.
  if (getauxval(AT_SECURE) != 0) return nullptr;

  const ForkGate::Passage passage(loading_gate);
  void* library = open_engine(shim_folder());
  void* entry = library != nullptr ? dlsym(library, kEngineEntryName) : nullptr;
  api = entry != nullptr ? reinterpret_cast<EngineEntry*>(entry)(shim_folder(), &program_opened_opencl) : nullptr;
  if (api == nullptr) {
    const char* cause = dlerror();
    engine_failed = true;
    warn_on_stderr("every call stays on the CPU because the engine did not load: ",
                   cause != nullptr ? cause : BLASTOFF_ENGINE_FILE);
    return nullptr;
  }
  loaded_engine = api;
  pass_on_main_thread_leaving();
  return api;
}

const EngineApi* engine_if_loaded() { return loaded_engine; }

const char* chosen_cpu_blas() {
  if (!user_set_something()) return "";
  if (const EngineApi* api = engine()) return api->cpu_blas();
  const char* variable = secure_getenv("BLASTOFF_CPU_BLAS");
  return variable != nullptr ? variable : "";
}

Gate engine_gate(RoutineId routine) {
  if (!user_set_something()) return {default_least_work(routine), default_least_work(routine)};
  const EngineApi* api = engine();
  return api != nullptr ? api->gate(routine) : kClosedGate;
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
