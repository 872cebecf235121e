#pragma once

#include <span>

#include "core/vector_task.h"
#include "gpu_kernels/program.h"

namespace blastoff {

// Launches the kernels of vectors.cl in one precision.
class VectorKernels {
 public:
  static constexpr const char* kName = "vector";
  using Partial = std::array<cl_ulong, 4>;

  VectorKernels(const Device& device, Precision precision, const std::string& cache_dir);

  // How many partial results the task leaves: none unless it is a reduction.
  Index partials_of(const VectorTask& task) const {
    return task.kernel == VectorKernel::reduce ? groups_for(task) * threads() : 0;
  }

  // `buffers` are a, x, y and the partial results.
  cl::Event run(const Stream& stream, const VectorTask& task, const std::vector<DeviceAddress>& buffers);

  // Finishes a reduction on the host. A complex result is also stored in `task.complex_result`.
  Returned combine(const VectorTask& task, std::span<const Partial> partials) const;

 private:
  Index threads() const { return kernels_.front().threads; }
  Index groups_for(const VectorTask& task) const;
  long double sum_in(const Partial& partial, int position) const;

  bool sums_in_double_;
  std::vector<Kernel> kernels_;  // In the order of VectorKernel.
};

}  // namespace blastoff
