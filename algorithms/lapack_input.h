#pragma once

#include "core/factorization.h"
#include "device/copy_pool.h"

namespace blastoff {

// Why the values in a task's input are better left to the CPU's LAPACK. Null if they are not.
const char* objection_to_input(const Factorization& task, CopyPool& pool);

}  // namespace blastoff
