#pragma once

#include "core/thin_task.h"
#include "routines/job.h"

namespace blastoff {

// Makes a job's demand that of its thin form.
void mark_thin(Demand& demand, const ThinTask& task);
void build_thin_kernels(KernelLibrary& kernels, Precision precision);

enum class ThinResult { done, stopped, does_not_fit };
// Y is written whole or not at all.
ThinResult run_thin(Executor& executor, const ThinTask& task);

}  // namespace blastoff
