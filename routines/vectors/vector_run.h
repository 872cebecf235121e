#pragma once

#include "gpu_kernels/vector/vector_kernels.h"
#include "routines/pipeline.h"

namespace blastoff {

// Runs a job below level 3 with all its arrays on the device. Outputs are also inputs here, so they are collected
// in host memory and given to the user only once all have arrived.
class VectorRun final : public Pipeline {
 public:
  static std::vector<Index> buffer_sizes(const VectorJob& job, const VectorKernels& kernels);

  VectorRun(const Conditions& conditions, VectorKernels& kernels, const VectorJob& job)
      : Pipeline(conditions), kernels_(kernels), job_(job) {}

  void start() override;
  Returned conclude() override;
  std::optional<Remainder> remaining_after(Index) noexcept override { return {}; }

 private:
  // a, x and y, and then the partial results of a reduction.
  std::array<VectorArray, 4> arrays() const;
  HostMatrix collected(std::size_t number) const {
    return arrays()[number].memory.copy_at(collected_[number].get());
  }

  VectorKernels& kernels_;
  VectorJob job_;
  std::array<std::unique_ptr<std::byte[]>, 4> collected_;
};

}  // namespace blastoff
