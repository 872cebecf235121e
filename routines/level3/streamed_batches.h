#pragma once

#include "gpu_kernels/gemm/gemm_kernels.h"
#include "routines/level3/remainder.h"
#include "routines/level3/verify/product_check.h"
#include "routines/pipeline.h"

namespace blastoff {

// The addresses or the sizes of one bundle's buffers.
template <class T>
struct BundleBuffers {
  static constexpr Index kCount = 5;
  T a{};
  T b{};
  T c{};
  T packed_a{};
  T packed_b{};

  std::array<T*, kCount> all() { return {&a, &b, &c, &packed_a, &packed_b}; }
};

// Streams many products as one job. Small ones travel in bundles that share their transfers and launches.
class StreamedBatches final : public Pipeline {
 public:
  // Whether a batch can go this way. One whose products are too large for it has nothing to gain from bundling.
  static bool takes(const Batch& batch, const Packing& packing, const MemoryLimits& limits);

  StreamedBatches(const Conditions& conditions, GemmKernels& kernels, Remainder& remainder)
      : Pipeline(conditions),
        remainder_(remainder),
        kernels_(kernels),
        batches_(std::get<Batches>(remainder.task)) {}

  void start() override;
  bool settle(Index chunks_written) noexcept override;

 private:
  void start_bundle(const Batch& bundle, const BundleBuffers<DeviceAddress>& set, std::size_t number);
  void check(const Batch& bundle, const Block& chunk, const HostMatrix& staged);

  Remainder& remainder_;  // The whole task, and after a failure what is left of it.
  GemmKernels& kernels_;
  Batches batches_;
  std::optional<ProductCheck> check_;  // Of the product that is arriving.
  BlockLists chunks_;  // Of one product of each batch, for recovery. A bundle of several is one chunk.
};

}  // namespace blastoff
