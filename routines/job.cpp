#include "routines/job.h"

#include "core/declined.h"

namespace blastoff {

bool Job::advance(Executor& /*executor*/) { throw Declined(demand_.cpu_only); }

const Descriptor& descriptor_of(const Routine& routine) {
#define BLASTOFF_ADDRESS(family, name) &family::name,
  static constexpr std::array kDescriptors{BLASTOFF_LIST(BLASTOFF_ADDRESS, BLASTOFF_SKIP)};
#undef BLASTOFF_ADDRESS
  return *kDescriptors[index_of(routine.operation)];
}

const Routine& kernels_routine(const Routine& routine, const Job& job) {
  const bool is_thin = job.demand().thin.has_value();
  if (!is_thin && routine.operation != Operation::gemv) return blastoff::routine(routine.id);
  return blastoff::routine(routine_for(is_thin ? Operation::gemv : Operation::swap, routine.precision));
}

std::unique_ptr<Job> cpu_only_job(const char* reason) { return std::make_unique<Job>(Demand{.cpu_only = reason}); }

std::unique_ptr<Job> make_job(const Call& call) {
  Arguments arguments(call);
  if (!arguments.bad_argument()) {
    std::unique_ptr<Job> job = descriptor_of(call.routine()).make_job(arguments);
    if (!arguments.bad_argument()) return job;
  }
  return cpu_only_job("invalid arguments");
}

}  // namespace blastoff
