#include "host/host_guards.h"

#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#include <unwind.h>

#include <future>

#include "host/loader/loaded_objects.h"

extern "C" [[gnu::weak]] void __lsan_disable();

namespace blastoff {
namespace {

constinit thread_local bool directs_rounding = false;

constexpr std::array kWriteSignals{SIGPIPE, SIGXFSZ};
constexpr std::size_t kLargeStackBytes = 1 << 20;

// The executable's scope is the whole process's, so that says nothing.
bool is_part_of_a_driver(const LoadedObject& library) {
  return library.position > 0 && (symbol_in_scope_of(library, "clGetExtensionFunctionAddress") != nullptr ||
                                  symbol_in_scope_of(library, "LLVMContextCreate") != nullptr);
}

}  // namespace

CallerGuard::CallerGuard() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  directs_rounding = std::fegetround() != FE_TONEAREST;
  std::fegetenv(&environment_);
  std::fesetenv(FE_DFL_ENV);  // Our threads inherit this, so they do not flush subnormals even if the host does.
}

CallerGuard::~CallerGuard() {
  std::fesetenv(&environment_);
  pthread_setcancelstate(cancel_state_, nullptr);
}

bool CallerGuard::caller_directs_rounding() { return directs_rounding; }

SuppressedWriteSignals::SuppressedWriteSignals() {
  sigset_t pending;
  sigpending(&pending);
  sigemptyset(&ours_);
  for (const int signal : kWriteSignals) {
    if (sigismember(&pending, signal) == 0) sigaddset(&ours_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &ours_, &previous_);
}

SuppressedWriteSignals::~SuppressedWriteSignals() {
  const timespec no_wait{};
  sigtimedwait(&ours_, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

void run_on_large_stack(const std::function<void()>& work) {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
  }
  if (bytes >= kLargeStackBytes) return work();
  const BlockedSignals blocked;
  std::future<void> done = std::async(std::launch::async, work);
  blocked.restore();
  done.get();
}

BlockedSignals::BlockedSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  // A blocked fault kills the process, and some hosts resolve faults on their arrays in a handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

void BlockedSignals::restore() const { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

HandlerGuard::HandlerGuard(bool loads_drivers)
    : first_driver_object_(loads_drivers ? loaded_object_count() : SIZE_MAX) {
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &actions_[signal]);
}

HandlerGuard::~HandlerGuard() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction now {};
    if (sigaction(signal, nullptr, &now) != 0 || now.sa_handler == actions_[signal].sa_handler) continue;
    const auto owner = loaded_object_containing(reinterpret_cast<const void*>(now.sa_handler));
    if (owner && (owner->position >= first_driver_object_ || is_part_of_a_driver(*owner)))
      sigaction(signal, &actions_[signal], nullptr);
  }
}

void exempt_thread_from_leak_checks() {
#ifndef __SANITIZE_ADDRESS__  // Our own sanitizer job looks for our leaks.
  if (__lsan_disable != nullptr) __lsan_disable();
#endif
}

void use_process_affinity() {
  cpu_set_t cpus;
  if (sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0) sched_setaffinity(0, sizeof cpus, &cpus);
}

bool is_inside_dynamic_linker() {
  const auto linker = loaded_object_containing(reinterpret_cast<const void*>(_r_debug.r_ldbase));
  if (!linker) return false;
  struct Search {
    AddressRange linker;
    bool found;
  } search{linker->addresses, false};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& state = *static_cast<Search*>(data);
        state.found = state.linker.contains(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));
        return state.found ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.found;
}

}  // namespace blastoff
