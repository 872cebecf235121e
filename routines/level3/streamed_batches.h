#pragma once

#include "gpu_kernels/gemm/gemm_kernels.h"
#include "routines/level3/verify/product_check.h"
#include "routines/pipeline.h"

namespace blastoff {

// Streams many products as one job. Small ones travel in bundles that share their transfers and launches.
class StreamedBatches final : public Pipeline {
 public:
  // Whether a batch can go this way. One whose products are too large for it has nothing to gain from bundling.
  static bool takes(const Batch& batch, const Packing& packing, const MemoryLimits& limits);

  StreamedBatches(const Conditions& conditions, GemmKernels& kernels, Batches batches)
      : Pipeline(conditions), kernels_(kernels), batches_(std::move(batches)) {}

  void start() override;
  std::optional<Remainder> remaining_after(Index chunks_written) noexcept override;

 private:
  void start_bundle(const Batch& bundle, const DeviceAddress* set, std::size_t number);
  void check(const Batch& bundle, const Block& chunk, const HostMatrix& staged);

  GemmKernels& kernels_;
  Batches batches_;
  std::optional<ProductCheck> check_;  // Of the product that is arriving.
  BlockLists chunks_;  // Of one product of each batch, for recovery. A bundle of several is one chunk.
};

}  // namespace blastoff
