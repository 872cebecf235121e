#pragma once

#include "dispatcher/call_watch.h"
#include "dispatcher/census.h"
#include "dispatcher/spin_watch.h"
#include "prepare/backlog.h"

namespace blastoff {

// What the engine remembers of one thread of the program.
struct CallerState {
  Accounts accounts;
  Census::Member member;
  CallWatch call_watch;
  SpinWatch spin_watch;
  bool has_called = false;
  // A forwarded LAPACK routine makes calls that come back through the shim. Their time is in their own records, so
  // it is left out of the thread's clock.
  double recorded_seconds = 0;
  // In a dry run, the calls inside a routine that would have been offloaded would not have been made.
  bool is_in_pretended_offload = false;
  // A LAPACK call that the device would win is running on the CPU. Its inner calls must not count a second time.
  bool is_in_deferred_call = false;

  double own_seconds() const { return steady_seconds() - recorded_seconds; }
};

// What must be kept of a call until it is recorded. For a forwarded call it travels in the Reply.
struct Note {
  Forecast forecast{};
  const char* reason = kNoHostMemory;
  double start_time = 0;
  float hoped_gpu_seconds = 0;
  int blas_threads = 1;
  int timing_weight = 0;  // As CallWatch gives it.
  RoutineId kernels{};    // The routine whose kernels the call needs.
  bool lacks_kernels = false;
  bool lacks_timings = false;
  bool loads_drivers = false;
  bool is_deferred = false;  // As in CallerState.
  bool keeps_an_input = false;

  Backlog::Need need(const Request& request) const {
    return {request.call.routine().id, kernels, request.cpu, blas_threads, lacks_kernels, lacks_timings};
  }
};

}  // namespace blastoff
