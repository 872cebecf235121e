// Which calls should go to a device, if there is one.
#pragma once

#include "core/job.h"
#include "policy/settings.h"

namespace blastoff {

struct Decision {
  bool offload;
  const char* reason;
};

Decision decide(const Settings& settings, RoutineId routine, const Job& job);

// `decide` offloads no call with less work than this.
double least_offloaded_work(const Settings& settings, RoutineId routine);

}  // namespace blastoff
