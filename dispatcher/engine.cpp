// The engine's side of the boundary with the shim.

#include <cerrno>
#include <filesystem>

#include "dispatcher/dispatcher.h"
#include "host/caller_thread.h"
#include "host/exceptions.h"
#include "host/spare_allocator.h"
#include "host/spare_memory.h"

namespace blastoff {
namespace {

// Never destroyed: exit handlers and other threads may still make calls.
Dispatcher* dispatcher = nullptr;

// For the methods that throw nothing of their own. Only an error handler of the CPU BLAS may throw through `offer`.
template <auto Method, class... Arguments>
auto guarded(Arguments... arguments) {
  const CallerGuard guard;
  return (dispatcher->*Method)(arguments...);
}

// For the methods whose work may be left undone.
template <auto Method, class... Arguments>
void attempted(Arguments... arguments) {
  attempt([&] { guarded<Method, Arguments...>(arguments...); });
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
      attempted<&Dispatcher::forwarded, const Request&, const Verdict&>,
      attempted<&Dispatcher::warn>,
      attempted<&Dispatcher::main_thread_exits>,
      attempted<&Dispatcher::exits_without_a_call>,
      attempted<&Dispatcher::main_thread_left>,
  };
  note_engine_is_loaded();
  const CallerGuard guard;
  const SpareMemory spare;
  const bool is_made = attempt(
      [&] { [[maybe_unused]] static const auto* const made = dispatcher = new Dispatcher(surroundings(folder)); });
  return is_made ? &kApi : nullptr;
}

}  // namespace blastoff
