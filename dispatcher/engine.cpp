// The engine's side of the boundary with the shim.

#include <pthread.h>

#include <cerrno>
#include <filesystem>

#include "dispatcher/dispatcher.h"
#include "host/caller_thread.h"
#include "host/exceptions.h"
#include "host/spare_allocator.h"
#include "host/spare_memory.h"
#include "host/unseen_writers.h"

namespace blastoff {
namespace {

// Never destroyed: exit handlers and other threads may still make calls.
Dispatcher* dispatcher = nullptr;

constinit thread_local CallerState caller_state;

// Only an error handler of the CPU BLAS may throw through this.
Reply offer(const Request& request) {
  const CallerGuard guard;
  return dispatcher->offer(request, caller_state, guard.caller_directs_rounding());
}

void forwarded(const Request& request, const Reply& reply) {
  const CallerGuard guard;
  attempt([&] { dispatcher->forwarded(request, reply, caller_state); });
}

// For the methods that throw nothing.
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

bool make_dispatcher(const Surroundings& surroundings) {
  dispatcher = new Dispatcher(surroundings);
  pthread_atfork(nullptr, nullptr, [] {
    caller_state.accounts = {};  // A child pays for its own start-up.
    caller_state.member = {};
  });
  return true;
}

Surroundings surroundings_of(const char* folder) {
  std::error_code ignored;
  return {
      secure_getenv, folder, {program_invocation_name, std::filesystem::read_symlink("/proc/self/exe", ignored)}};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const EngineApi* blastoff_engine_api(
    const char* folder, const std::atomic<bool>* program_opened_opencl) {
  static constexpr EngineApi kApi{
      guarded<&Dispatcher::gate>,
      guarded<&Dispatcher::cpu_blas>,
      offer,
      forwarded,
      [](const CopyRequest& request) { return dispatcher->copy(request); },
      attempted<&Dispatcher::warn>,
      attempted<&Dispatcher::main_thread_exits>,
      attempted<&Dispatcher::exits_without_a_call>,
      attempted<&Dispatcher::main_thread_left>,
  };
  note_engine_is_loaded();
  watch_for_opencl(program_opened_opencl);
  const CallerGuard guard;
  const SpareMemory spare;
  const bool is_made =
      attempt([&] { [[maybe_unused]] static const bool made = make_dispatcher(surroundings_of(folder)); });
  return is_made ? &kApi : nullptr;
}

}  // namespace blastoff
