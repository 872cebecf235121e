// How an update is cut up. This depends only on the shape and the memory limits, so results are repeatable.
//
//   block   the part of C that is on the device at one time; all of it, if it fits
//   slab    the part of the depth that is on the device at one time
//   pass    one slab of one block
//   panel   the rows of A, or columns of B, that are uploaded and packed together within a pass
//   tile    the part of the block that a new panel makes computable
#pragma once

#include <optional>

#include "device/workspace.h"
#include "gpu_kernels/variants.h"

namespace blastoff {

struct Shape {
  Precision precision;
  Index m;
  Index n;
  Index k;
  // A panel of a transposed A, or of a plain B, is whole columns in memory. Otherwise it is a short run of each.
  bool a_transposed = false;
  bool b_transposed = false;
};

// The buffers of one pass.
enum InputBuffer : std::size_t { kRawA, kRawB, kPackedA, kPackedB, kInputBuffers };

struct Step {
  bool uploads_a;
  Range panel;
  Block tile;  // Empty for the first step.
};

class UpdatePlan {
 public:
  // Empty if not even the smallest pass fits.
  static std::optional<UpdatePlan> make(const Shape& shape, const Packing& packing, const MemoryLimits& limits);

  std::vector<Block> blocks() const;
  std::vector<Range> slabs() const { return split(shape_.k, pass_.k); }
  // The same for every pass over the block, and relative to it.
  std::vector<Step> steps(const Block& block) const;

  // Two of each, unless there is only one pass or block, so that transfers overlap the previous one's kernels.
  std::size_t input_sets() const { return output_buffers() > 1 || pass_.k < shape_.k ? 2 : 1; }
  std::size_t output_buffers() const { return pass_.m < shape_.m || pass_.n < shape_.n ? 2 : 1; }
  // The input sets, then the output buffers.
  std::vector<Index> buffer_sizes() const;
  Index memory_bytes() const;

 private:
  UpdatePlan(const Shape& shape, const Packing& packing);
  bool fits(const MemoryLimits& limits) const;
  bool shrink();

  Shape shape_;
  Packing packing_;
  Shape pass_;
};

}  // namespace blastoff
