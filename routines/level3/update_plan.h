// How an update is cut up. This depends only on the shape and the memory limits, so results are repeatable.
//
//   block   the part of C that is on the device at one time; all of it, if it fits
//   slab    the part of the depth that is on the device at one time
//   pass    one slab of one block
//   panel   the rows of A, or columns of B, that are uploaded and packed together within a pass
//   tile    the part of the block that a new panel makes computable
//
// A structured matrix is never cut by blocks, and by slabs only if it is symmetric and the first is a lead slab.
#pragma once

#include <optional>

#include "core/update.h"
#include "device/memory_plan.h"
#include "gpu_kernels/gemm/variants.h"

namespace blastoff {

// The second of each pair is used only if there are several passes or blocks.
struct UpdateBuffers {
  // Of one pass. A second term's packed operands follow the first's.
  struct Inputs {
    DeviceAddress a;
    DeviceAddress b;
    DeviceAddress packed_a;
    DeviceAddress packed_b;
  };
  std::array<Inputs, 2> inputs;
  std::array<DeviceAddress, 2> outputs;
};

// Any of the three may be empty.
struct Step {
  Range a_panel;
  Range b_panel;
  Block tile;
};

// Panels of at least `least_width` that start on multiples of `unit`.
std::vector<Range> panels_of(Index extent, Index least_width, Index unit);

class UpdatePlan {
 public:
  // Empty if not even the smallest worthwhile pass fits. Structured matrices must be diagonal blocks.
  static std::optional<UpdatePlan> make(const Update& update, const Packing& packing, const MemoryLimits& limits);

  std::vector<Block> blocks() const;
  std::vector<Range> slabs() const;
  // The same for every pass over the block, and relative to it.
  std::vector<Step> steps(const Block& block) const;

  // Whether B is A's transpose, which then needs no upload of its own.
  bool b_is_a() const;
  // Whether both slabs of an operand are in the first set's buffer, as each holds mirror images for the other.
  bool shares_raw_buffer(const HostMatrix& operand) const { return lead_ > 0 && operand.is_structured(); }
  // Two of each, unless there is only one pass or block, so that transfers overlap the previous one's kernels.
  std::size_t input_sets() const { return output_buffers() > 1 || k_ < update_.depth() ? 2 : 1; }
  std::size_t output_buffers() const { return m_ < update_.c.rows || n_ < update_.c.cols ? 2 : 1; }
  MemoryPlan memory_for(UpdateBuffers& buffers) const;

 private:
  UpdatePlan(const Update& update, const Packing& packing);
  bool fits(const MemoryLimits& limits) const;
  bool shrink();
  UpdatePlan with_lead_slab() const;
  std::vector<Range> row_panels(const HostMatrix& operand, Index rows, bool keep_narrow) const;
  std::vector<Step> steps_along_diagonal() const;

  Update update_;
  Packing packing_;
  Index m_;  // The extents of a pass.
  Index n_;
  Index k_;
  Index lead_ = 0;              // The depth of a first, thinner slab.
  bool cuts_triangle_ = false;  // Or else a triangular operand is one panel.
  Index most_panels_ = 1;       // Of each operand, going by the bytes that there are to move.
};

}  // namespace blastoff
