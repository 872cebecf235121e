// Everything below level 3 is one launch of a generic kernel, with all its arrays on the device.
#pragma once

#include "core/vector_task.h"
#include "routines/job.h"

namespace blastoff::vectors {

void set_x(VectorTask& task, const Call& call, Index size);
void set_y(VectorTask& task, const Call& call, Index size);

std::unique_ptr<Job> job_of(const VectorTask& task);

// For a descriptor. `Read` makes the task from the arguments and the options.
template <auto Read, auto... kOptions>
std::unique_ptr<Job> job_for(Arguments& args) {
  return job_of(Read(args, kOptions...));
}

}  // namespace blastoff::vectors
