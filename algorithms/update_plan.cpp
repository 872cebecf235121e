#include "algorithms/update_plan.h"

#include <numeric>

namespace blastoff {
namespace {

// Narrow panels let the device start early and finish soon after the last upload, but each costs launches.
constexpr Index kMostPanels = 16;
constexpr Index kLeastPanelWidth = 256;
// A panel that cuts across its matrix's columns is copied in runs of its width, and short runs copy slowly.
constexpr Index kLeastRunBytes = 8192;

// A slab holds at least this much, so that its fixed costs do not show.
constexpr Index kLeastSlabBytes = Index{16} << 20;

// The size of the fewest equal parts of `extent` that are about `at_most`, as a multiple of `unit`.
Index even_part(Index extent, Index at_most, Index unit) {
  return std::min(extent, round_up(divide_up(extent, divide_up(extent, at_most)), unit));
}

std::vector<Range> panels_of(Index extent, Index least_width, Index unit) {
  const Index width = round_up(std::max(least_width, extent / kMostPanels), unit);
  std::vector<Range> panels = split(extent, width);
  if (panels.size() > 1 && panels.back().size < width / 4) {
    panels.pop_back();
    panels.back().size = extent - panels.back().begin;
  }
  return panels;
}

}  // namespace

UpdatePlan::UpdatePlan(const Shape& shape, const Packing& packing)
    : shape_(shape), packing_(packing), pass_(shape) {
  // A deep product has few panels, so it is slabs that overlap its uploads with its kernels.
  const Index depth_for_bytes = kLeastSlabBytes / ((shape.m + shape.n) * element_bytes(shape.precision));
  pass_.k = even_part(shape.k, std::max(2 * std::max(shape.m, shape.n), depth_for_bytes), packing.step);
}

std::optional<UpdatePlan> UpdatePlan::make(const Shape& shape, const Packing& packing, const MemoryLimits& limits) {
  UpdatePlan plan(shape, packing);
  while (!plan.fits(limits)) {
    if (!plan.shrink()) return {};
  }
  return plan;
}

std::vector<Index> UpdatePlan::buffer_sizes() const {
  const Index element = element_bytes(pass_.precision);
  std::vector<Index> sizes;
  for (std::size_t set = 0; set < input_sets(); ++set) {
    sizes.insert(sizes.end(), {pass_.m * pass_.k * element, pass_.k * pass_.n * element,
                               packing_.bytes_of_a(pass_.precision, pass_.m, pass_.k),
                               packing_.bytes_of_b(pass_.precision, pass_.k, pass_.n)});
  }
  sizes.insert(sizes.end(), output_buffers(), pass_.m * pass_.n * element);
  return sizes;
}

Index UpdatePlan::memory_bytes() const {
  const std::vector<Index> sizes = buffer_sizes();
  return std::reduce(sizes.begin(), sizes.end());
}

bool UpdatePlan::fits(const MemoryLimits& limits) const {
  const std::vector<Index> sizes = buffer_sizes();
  return memory_bytes() <= limits.total_bytes &&
         *std::max_element(sizes.begin(), sizes.end()) <= limits.buffer_bytes;
}

// Thinner slabs cost no extra transfers, while smaller blocks upload the inputs again. So slabs shrink first, down
// to where the inputs are a minor part of the memory, or a kernel would be too shallow to run at full speed.
bool UpdatePlan::shrink() {
  const auto reduce = [](Index& part, Index extent, Index unit) {
    if (part <= unit) return false;
    part = even_part(extent, std::max(unit, part * 3 / 4 / unit * unit), unit);
    return true;
  };
  constexpr Index kEfficientDepth = 1024;
  const Index narrow_side = std::min(pass_.m, pass_.n);
  const Index depth_to_keep = std::max(narrow_side / 16, std::min(narrow_side / 4, kEfficientDepth));
  if (pass_.k > std::max(depth_to_keep, packing_.tile)) return reduce(pass_.k, shape_.k, packing_.step);
  const bool smaller_block =
      pass_.m > pass_.n ? reduce(pass_.m, shape_.m, packing_.tile) : reduce(pass_.n, shape_.n, packing_.tile);
  return smaller_block || reduce(pass_.k, shape_.k, packing_.step);
}

std::vector<Block> UpdatePlan::blocks() const {
  std::vector<Block> blocks;
  for (const Range cols : split(shape_.n, pass_.n)) {
    for (const Range rows : split(shape_.m, pass_.m)) blocks.push_back({rows, cols});
  }
  return blocks;
}

// The finished part of C grows as a square, which gives the device the most work for the bytes uploaded so far.
//
//   1 2 4     step 0 uploads a panel of B; steps 1, 3 and 5 one of A; steps 2 and 4 one of B
//   3 3 4
//   5 5 5
std::vector<Step> UpdatePlan::steps(const Block& block) const {
  const Index run = kLeastRunBytes / element_bytes(shape_.precision);
  const Index a_width = shape_.a_transposed ? kLeastPanelWidth : run;
  // One side stays narrower, so that the last tiles are small.
  const Index b_width = shape_.b_transposed ? (shape_.a_transposed ? run : run / 2) : kLeastPanelWidth;
  const std::vector<Range> a_panels = panels_of(block.rows.size, a_width, packing_.tile);
  const std::vector<Range> b_panels = panels_of(block.cols.size, b_width, packing_.tile);
  auto next_a = a_panels.begin();
  auto next_b = b_panels.begin();
  Range rows;
  Range cols;
  std::vector<Step> steps;
  while (next_a != a_panels.end() || next_b != b_panels.end()) {
    if (next_b == b_panels.end() || (next_a != a_panels.end() && rows.size < cols.size)) {
      steps.push_back({true, *next_a, {*next_a, cols}});
      rows.size = next_a++->end();
    } else {
      steps.push_back({false, *next_b, {rows, *next_b}});
      cols.size = next_b++->end();
    }
  }
  return steps;
}

}  // namespace blastoff
