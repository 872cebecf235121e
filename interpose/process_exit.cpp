#include "interpose/process_exit.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

#include "interpose/engine_loader.h"
#include "interpose/surroundings.h"

// glibc's side of thread-local destructors.
extern "C" int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* symbol_in_library);

namespace blastoff {
namespace {

std::atomic<bool> saw_a_call{false};
std::atomic<bool> main_thread_has_left{false};
pid_t first_process = 0;
pthread_key_t main_thread_key{};

// Only the outermost process reports that it saw no call. Otherwise every `ls` in a job script would.
void report_no_calls() {
  if (saw_a_call || getpid() != first_process || !user_set_something() || parent_has_shim()) return;
  if (const EngineApi* api = engine()) api->exits_without_a_call();
}

// A driver aborts if it is used after its own exit handlers have run. Only the main thread's thread-local
// destructors are sure to run before them all, and before the handlers with which programs close stderr.
void at_main_thread_exit(void*) {
  if (const EngineApi* api = engine_if_loaded()) api->main_thread_exits();
  report_no_calls();
}

// Only pthread_exit runs the main thread's key destructors.
void at_main_thread_leaving(void*) {
  main_thread_has_left = true;
  pass_on_main_thread_leaving();
}

// In a forked child, the main thread is the one that forked.
void watch_main_thread() {
  main_thread_has_left = false;
  pthread_setspecific(main_thread_key, &saw_a_call);
}

[[gnu::constructor]] void watch_for_exit() {
  first_process = getpid();
  if (gettid() != first_process) return;
  __cxa_thread_atexit_impl(at_main_thread_exit, nullptr, &saw_a_call);
  if (pthread_key_create(&main_thread_key, at_main_thread_leaving) != 0) return;
  watch_main_thread();
  pthread_atfork(nullptr, nullptr, watch_main_thread);
}

}  // namespace

void pass_on_main_thread_leaving() {
  const EngineApi* api = engine_if_loaded();
  if (api != nullptr && main_thread_has_left.exchange(false)) api->main_thread_left();
}

void note_a_call() { saw_a_call = true; }

}  // namespace blastoff
