#pragma once

#include "core/trial.h"
#include "routines/job.h"

namespace blastoff {

// Whether the sizes, none of them negative or over 2^31, leave the offsets in the trial's arrays clear of overflow.
// The rest here needs that.
bool can_be_addressed(const Trial& trial);

// The call that a trial stands for, with its leading dimensions and workspace sizes. Each array is a few zeros of
// its own, which is enough to check and price the call.
Arguments arguments_of(const Trial& trial, bool wide_integers = true);

// For a valid call of a routine whose arguments are not lists.
Trial trial_like(const Call& call);
// A small trial that launches the routine's usual kernels.
Trial smallest_full_trial(const Routine& routine);

inline Demand demand_of(const Trial& trial) { return make_job(arguments_of(trial))->demand(); }

// Whether a profile may have timings of the routine.
inline bool can_be_observed(const Routine& routine) {
  return descriptor_of(routine).is_timed || routine.gains_only_by_reuse();
}
// Empty unless the trial is a valid call of such a routine.
std::optional<Workload> workload_of_trial(const Trial& trial);

// The size of the trial's largest matrix.
double largest_matrix_bytes(const Trial& trial);

}  // namespace blastoff
