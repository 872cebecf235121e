#include "host/signal_guards.h"

#include "host/loader/loaded_objects.h"

namespace blastoff {
namespace {

// The executable is left out, because a search of its scope would find the symbols of every global library.
bool is_part_of_a_driver(const LoadedObject& library) {
  return library.position > 0 && (symbol_in_scope_of(library, "clGetExtensionFunctionAddress") != nullptr ||
                                  symbol_in_scope_of(library, "LLVMContextCreate") != nullptr);
}

}  // namespace

BlockedSignals::BlockedSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  // A blocked fault kills the process, and some hosts resolve faults on their arrays in a handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

void BlockedSignals::restore() const { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

SuppressedWriteSignals::SuppressedWriteSignals() {
  sigset_t pending;
  sigpending(&pending);
  sigemptyset(&ours_);
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&pending, signal) == 0) sigaddset(&ours_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &ours_, &previous_);
}

SuppressedWriteSignals::~SuppressedWriteSignals() {
  const timespec no_wait{};
  sigtimedwait(&ours_, nullptr, &no_wait);  // Discards the signal that a failed write raised.
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

HandlerGuard::HandlerGuard(bool loads_drivers)
    : first_driver_object_(loads_drivers ? loaded_object_count() : SIZE_MAX) {
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &actions_[signal]);
}

HandlerGuard::~HandlerGuard() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction now{};
    if (sigaction(signal, nullptr, &now) != 0 || now.sa_handler == actions_[signal].sa_handler) continue;
    const auto owner = loaded_object_containing(reinterpret_cast<const void*>(now.sa_handler));
    if (owner && (owner->position >= first_driver_object_ || is_part_of_a_driver(*owner)))
      sigaction(signal, &actions_[signal], nullptr);
  }
}

}  // namespace blastoff
