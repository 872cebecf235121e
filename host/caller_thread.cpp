#include "host/caller_thread.h"

#include <link.h>
#include <pthread.h>
#include <unwind.h>

#include <future>

#include "host/loader/loaded_objects.h"
#include "host/signal_guards.h"

namespace blastoff {
namespace {

constexpr std::size_t kLargeStackBytes = 1 << 20;

}  // namespace

CallerGuard::CallerGuard() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  std::fegetenv(&environment_);
  std::fesetenv(FE_DFL_ENV);  // Our threads inherit the default, and so never flush subnormals.
}

CallerGuard::~CallerGuard() {
  std::fesetenv(&environment_);
  pthread_setcancelstate(cancel_state_, nullptr);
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
