#pragma once

#include "routines/level3/remainder.h"
#include "routines/level3/verify/solve_check.h"
#include "routines/pipeline.h"
#include "steps/device_blas.h"

namespace blastoff {

// B passes through the device in blocks of columns, and A stays there. As each panel of a block's rows arrives,
// with the same columns of A, it is solved, sent back, and taken out of the rows after it. Those have not arrived
// yet, so their share collects in X. Most of the arithmetic thus comes early, and little is left after the last
// upload.
class StreamedSolve final : public Pipeline {
 public:
  // The width of those blocks. Empty if A does not fit beside a worthwhile one.
  static std::optional<Index> plan(const Solve& solve, const Packing& packing, const MemoryLimits& limits);

  StreamedSolve(const Conditions& conditions, GemmKernels& kernels, TriangleKernel& triangles, Index block_width,
                Remainder& remainder)
      : Pipeline(conditions),
        remainder_(remainder),
        kernels_(kernels),
        triangles_(triangles),
        solve_(std::get<Solve>(remainder.task)),
        block_width_(block_width) {}

  void start() override;
  bool settle(Index chunks_written) noexcept override;

 private:
  void list_chunks();
  Download download_of(const Block& tile, const DeviceMatrix& solution);
  std::vector<Block> chunks_of(const Block& tile) const;
  Block in_b(const Block& chunk, const Block& tile) const;

  Remainder& remainder_;  // The whole task, and after a failure what is left of it.
  GemmKernels& kernels_;
  TriangleKernel& triangles_;
  Solve solve_;
  Index block_width_;
  DeviceBlas blas_;
  std::optional<SolveCheck> check_;
  BlockLists chunks_;  // Recovery needs the chunks of every download.
};

}  // namespace blastoff
