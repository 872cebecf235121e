#include "dispatcher/offloader.h"

#include <pthread.h>
#include <unistd.h>

#include "dispatcher/host_guards.h"

namespace blastoff {
namespace {

Offloader* the_offloader = nullptr;

void stop_at_exit() { the_offloader->stop_for_exit(); }

// A driver aborts if it is used after its own exit handlers have run, and it registers more of them whenever it
// compiles. Only the main thread's thread-local destructors are sure to run before them all.
void stop_when_main_thread_exits() {
  struct Stopper {
    ~Stopper() { stop_at_exit(); }
  };
  if (gettid() == getpid()) {
    [[maybe_unused]] static thread_local const Stopper stopper;
  }
}

}  // namespace

Offloader::Offloader(const Settings& settings, Log& log) : settings_(settings), log_(log) {
  the_offloader = this;
  // The child has the driver's state and locks but none of its threads.
  pthread_atfork(nullptr, nullptr, [] {
    if (the_offloader->started_.exchange(false)) the_offloader->unavailable_ = "forked after the device was opened";
  });
}

Outcome Offloader::run(const Routine& routine, const Task& task) {
  if (const char* reason = unavailable_) return Outcome::declined(reason);
  if (is_inside_dynamic_linker()) return Outcome::declined("called while a library is being loaded or unloaded");
  stop_when_main_thread_exits();
  Outcome outcome;
  thread().post([&] { outcome = run_on_device_thread(routine, task); }).get();
  return outcome;
}

SerialThread& Offloader::thread() {
  started_ = true;
  std::call_once(thread_made_, [this] {
    const BlockedSignals blocked;
    // Other programs may want the device's memory.
    thread_.emplace("blastoff-feed", [this] {
      if (session_ && unavailable_ == nullptr) session_->release_memory();
    });
  });
  return *thread_;
}

Outcome Offloader::run_on_device_thread(const Routine& routine, const Task& task) {
  if (const char* reason = unavailable_) return Outcome::declined(reason);
  if (!session_) session_.emplace(settings_, log_, [] { std::atexit(stop_at_exit); });
  Outcome outcome = session_->run(routine, task);
  if (const char* reason = session_->unavailable()) unavailable_ = reason;
  return outcome;
}

void Offloader::stop_for_exit() {
  if (unavailable_.exchange("the program is exiting") == nullptr && started_) thread().post([] {}).wait();
}

}  // namespace blastoff
