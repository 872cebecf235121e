#pragma once

#include <variant>
#include <vector>

#include "core/factorization.h"
#include "core/spectrum.h"
#include "core/update.h"
#include "core/vector_job.h"

namespace blastoff {

using Batches = std::vector<Batch>;
using Task = std::variant<Update, Solve, Batches, VectorJob, Factorization, Spectrum>;

// A call as a device would run it.
struct Job {
  Task task{};
  double work = 0;                 // Multiply-adds. Zero if there is nothing for a device to do.
  const char* cpu_only = nullptr;  // If set, why no device can take it.
};

Job to_job(const Call& call);

double stored_elements(const HostMatrix& matrix);
double work_of(const Update& update);
// The triangular product that has the same work and transfers.
inline Update as_product(const Solve& solve) { return {{solve.alpha, solve.a, solve.b}, 0, solve.b}; }

}  // namespace blastoff
