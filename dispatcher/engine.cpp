// The engine's side of the boundary with the shim.

#include <cerrno>
#include <filesystem>

#include "dispatcher/dispatcher.h"
#include "dispatcher/host_guards.h"

namespace blastoff {
namespace {

// Never destroyed: exit handlers and other threads may still make calls.
Dispatcher* dispatcher = nullptr;

template <auto Method, class... Arguments>
auto guarded(Arguments... arguments) {
  const CallerGuard guard;
  return (dispatcher->*Method)(arguments...);
}

Surroundings surroundings(const char* folder) {
  std::error_code ignored;
  return {
      secure_getenv, folder, {program_invocation_name, std::filesystem::read_symlink("/proc/self/exe", ignored)}};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const EngineApi* blastoff_engine_api(const char* folder) {
  static constexpr EngineApi kApi{
      guarded<&Dispatcher::gate>,
      guarded<&Dispatcher::cpu_blas>,
      guarded<&Dispatcher::offer, const Request&>,
      guarded<&Dispatcher::forwarded, const Request&, const Verdict&>,
      guarded<&Dispatcher::warn>,
      guarded<&Dispatcher::main_thread_exits>,
      guarded<&Dispatcher::exits_without_a_call>,
      guarded<&Dispatcher::main_thread_left>,
  };
  try {
    const CallerGuard guard;
    [[maybe_unused]] static const auto* const made = dispatcher = new Dispatcher(surroundings(folder));
    return &kApi;
  } catch (const std::exception&) {
    return nullptr;
  }
}

}  // namespace blastoff
