#pragma once

#include "algorithms/pipeline.h"
#include "algorithms/resident.h"

namespace blastoff {

// Solves a panel of rows as soon as it and the same rows of A have arrived, and sends it back while the next come
// up. A stays on the device, and B passes through in blocks of columns.
class StreamedSolve final : public Pipeline {
 public:
  // The width of those blocks. Empty if A does not fit beside a worthwhile one.
  static std::optional<Index> plan(const Solve& solve, const Packing& packing, const MemoryLimits& limits);

  StreamedSolve(Device& device, GemmKernels& kernels, TriangleKernel& triangles, const Solve& solve,
                Index block_width)
      : Pipeline(device), kernels_(kernels), triangles_(triangles), solve_(solve), block_width_(block_width) {}

  void start() override;
  std::optional<std::vector<Task>> remaining_after(Index chunks_written) const override;

 private:
  bool writes_backwards() const;

  GemmKernels& kernels_;
  TriangleKernel& triangles_;
  Solve solve_;
  Index block_width_;
  std::optional<Resident> resident_;
};

}  // namespace blastoff
