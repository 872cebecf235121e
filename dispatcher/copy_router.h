#pragma once

#include "host/copy_account.h"
#include "host/copy_team.h"
#include "prepare/model_store.h"

namespace blastoff {

// Does each long strided ?copy, either on the copy team or on the CPU BLAS. No device is involved, and nothing is
// logged. There is one router per process, and it is never destroyed.
//
// A copy may take only a microsecond. So the usual path has no CallerGuard, and therefore neither floating-point
// arithmetic nor a cancellation point.
class CopyRouter {
 public:
  CopyRouter(const Settings& settings, ModelStore& models) : settings_(settings), models_(models) {}

  // As in EngineApi.
  bool copy(const CopyRequest& request);

 private:
  bool copy_alone(const CopyRequest& request, Nanoseconds now);
  bool has_fresh_output(const StridedCopy& copy, Nanoseconds now);
  int threads_for(const CopyRequest& request);
  int allowed_threads(const CopyRequest& request);

  const Settings& settings_;
  ModelStore& models_;
  std::atomic<bool> is_busy_{false};
  std::atomic<Nanoseconds> crowded_until_{};

  // Only the thread that has set `is_busy_` uses the rest.
  CopyAccount account_;
  StridedCopy last_copy_;
  Nanoseconds last_end_{};
  Nanoseconds next_look_at_pages_{};
  int threads_ = 0;  // For this series. Zero until they are first needed.
  CopyTeam* team_ = nullptr;
  pid_t teams_process_ = 0;
};

}  // namespace blastoff
