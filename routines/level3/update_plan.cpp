#include "routines/level3/update_plan.h"

#include "gpu_kernels/triangular/triangle_kernel.h"

namespace blastoff {
namespace {

// Narrow panels let the device start early and finish soon after the last upload, but each costs launches.
constexpr Index kMostPanels = 16;
constexpr Index kLeastPanelWidth = 256;
// A panel that cuts across its matrix's columns is copied in runs of its width, and short runs copy slowly.
constexpr Index kLeastRunBytes = 8192;

// A slab holds at least this much, so that its fixed costs do not show.
constexpr Index kLeastSlabBytes = Index{16} << 20;
// This many overlap each other well enough without panels.
constexpr Index kManySlabs = 6;
constexpr Index kFewerPanelsInSlabs = 6;

// False if `part` may get no smaller.
bool reduce(Index& part, Index extent, Index unit, Index least) {
  if (part <= std::max(unit, least)) return false;
  part = even_part(extent, std::max(unit, part * 3 / 4 / unit * unit), unit);
  return true;
}

// For panels of rows of this view.
Index least_panel_height(const HostMatrix& matrix, bool keep_narrow) {
  if (matrix.transposed) return kLeastPanelWidth;
  return kLeastRunBytes / element_bytes(matrix.precision) / (keep_narrow ? 2 : 1);
}

}  // namespace

std::vector<Range> panels_of(Index extent, Index least_width, Index unit) {
  const Index width = round_up(std::max(least_width, extent / kMostPanels), unit);
  std::vector<Range> panels = split(extent, width);
  if (panels.size() > 1 && panels.back().size < width / 4) {
    panels.pop_back();
    panels.back().size = extent - panels.back().begin;
  }
  return panels;
}

UpdatePlan::UpdatePlan(const Update& update, const Packing& packing)
    : update_(update), packing_(packing), m_(update.c.rows), n_(update.c.cols), k_(update.depth()) {
  // A deep product has few panels, so it is slabs that overlap its uploads with its kernels.
  const Index depth_for_bytes = kLeastSlabBytes / ((m_ + (b_is_a() ? 0 : n_)) * element_bytes(update.precision()));
  k_ = even_part(k_, std::max(2 * std::max(m_, n_), depth_for_bytes), packing.step);
}

std::optional<UpdatePlan> UpdatePlan::make(const Update& update, const Packing& packing,
                                           const MemoryLimits& limits) {
  UpdatePlan plan(update, packing);
  const Index bytes = update.a.bytes() + update.b.bytes() + update.c.bytes();
  plan.most_panels_ = std::max<Index>(1, bytes / limits.least_panel_bytes);
  const Index slabs = divide_up(update.depth(), plan.k_);
  if (slabs >= kManySlabs) plan.most_panels_ = std::max<Index>(1, plan.most_panels_ / slabs / kFewerPanelsInSlabs);
  while (!plan.fits(limits)) {
    if (!plan.shrink()) return {};
  }
  // Whether the kernels take longer than the uploads. Then it is the device's idle start that costs.
  const bool is_triangular = update.is_triangular();
  const Index terms_per_real = reals_per_element(update.precision()) * plan.m_ * plan.n_ / (plan.m_ + plan.n_);
  if (terms_per_real < limits.terms_outlasting_upload * (is_triangular ? 2 : 1)) return plan;
  plan.cuts_triangle_ = is_triangular;
  if (is_triangular || plan.input_sets() > 1 || plan.k_ < limits.terms_outlasting_upload / 2) return plan;
  const UpdatePlan led = plan.with_lead_slab();
  return led.fits(limits) ? led : plan;
}

// The work that panels make possible grows with the square of the bytes uploaded, so the device starts out idle. A
// thin first slab shortens that time, and its work lasts while the rest gets ahead. It delays the first download.
UpdatePlan UpdatePlan::with_lead_slab() const {
  UpdatePlan led = *this;
  led.lead_ = k_ / 4 / packing_.tile * packing_.tile;
  led.k_ -= led.lead_;
  return led;
}

std::vector<Range> UpdatePlan::slabs() const {
  if (lead_ > 0) return {{0, lead_}, {lead_, k_}};
  return split(update_.depth(), k_);
}

bool UpdatePlan::b_is_a() const {
  const HostMatrix& a = update_.a;
  const HostMatrix& b = update_.b;
  return update_.c.is_structured() && a.origin == b.origin && a.ld == b.ld && a.transposed != b.transposed &&
         !update_.second;
}

MemoryPlan UpdatePlan::memory_for(UpdateBuffers& buffers) const {
  const Precision precision = update_.precision();
  const Index element = element_bytes(precision);
  const Index terms = update_.second ? 2 : 1;
  MemoryPlan memory;
  for (std::size_t set = 0; set < input_sets(); ++set) {
    const Index k = set == 0 && lead_ > 0 ? lead_ : k_;
    const auto raw_bytes = [&](const HostMatrix& matrix, Index extent) {
      if (shares_raw_buffer(matrix)) return set == 0 ? matrix.bytes() : 0;
      return extent * k * element;
    };
    UpdateBuffers::Inputs& inputs = buffers.inputs[set];
    memory.add(inputs.a, raw_bytes(update_.a, m_));
    memory.add(inputs.b, b_is_a() ? 0 : raw_bytes(update_.b, n_));
    memory.add(inputs.packed_a, terms * packing_.bytes_of_a(precision, m_, k));
    memory.add(inputs.packed_b, terms * packing_.bytes_of_b(precision, k, n_));
  }
  for (std::size_t i = 0; i < output_buffers(); ++i) memory.add(buffers.outputs[i], m_ * n_ * element);
  return memory;
}

bool UpdatePlan::fits(const MemoryLimits& limits) const {
  UpdateBuffers buffers;
  return memory_for(buffers).fits(limits);
}

bool UpdatePlan::shrink() {
  const Index tile = packing_.tile;
  const auto thinner = [&](Index least) { return reduce(k_, update_.depth(), packing_.step, least); };
  const auto shorter = [&](Index least) { return reduce(m_, update_.c.rows, tile, least); };
  const auto narrower = [&](Index least) { return reduce(n_, update_.c.cols, tile, least); };

  // Beside a large structured matrix, the free extent stays large too: halving that matrix is the better way on.
  const auto least_beside = [](Index order, Index divisor) {
    return order <= kDiagonalBlock ? 0 : order / divisor;
  };
  if (update_.a.is_structured()) return narrower(least_beside(m_, 2));
  if (update_.b.is_structured()) return shorter(least_beside(n_, 2));
  if (update_.c.is_structured()) return thinner(least_beside(m_, 16));

  // Thinner slabs cost no extra transfers, while smaller blocks upload the inputs again. So slabs shrink first,
  // down to where the inputs are a minor part of the memory, or a kernel would be too shallow to run at full speed.
  constexpr Index kEfficientDepth = 1024;
  const Index narrow_side = std::min(m_, n_);
  return thinner(std::max({tile, narrow_side / 16, std::min(narrow_side / 4, kEfficientDepth)})) ||
         (m_ > n_ ? shorter(0) : narrower(0)) || thinner(0);
}

std::vector<Block> UpdatePlan::blocks() const {
  std::vector<Block> blocks;
  for (const Range cols : split(update_.c.cols, n_)) {
    for (const Range rows : split(update_.c.rows, m_)) blocks.push_back({rows, cols});
  }
  return blocks;
}

std::vector<Range> UpdatePlan::row_panels(const HostMatrix& operand, Index rows, bool keep_narrow) const {
  if (operand.is_triangular() && !cuts_triangle_) return {{0, rows}};
  // A symmetric matrix's panel is read from the stored half: as columns if that is the lower one.
  const bool is_mirrored = operand.is_structured() && !operand.is_triangular() && operand.lower;
  const Index height = least_panel_height(is_mirrored ? operand.transpose() : operand, keep_narrow);
  const Index first = shares_raw_buffer(operand) ? lead_ : 0;
  std::vector<Range> panels = panels_of(rows - first, std::max(height, rows / most_panels_),
                                        operand.is_triangular() ? kDiagonalBlock : packing_.tile);
  for (Range& panel : panels) panel.begin += first;
  if (first > 0) panels.insert(panels.begin(), {0, first});
  if (operand.is_triangular() && operand.lower) std::ranges::reverse(panels);
  return panels;
}

// The finished part of C grows as a square, which gives the device the most work for the bytes uploaded so far.
//
//   1 2 4     step 0 uploads a panel of B; steps 1, 3 and 5 one of A; steps 2 and 4 one of B
//   3 3 4
//   5 5 5
//
// A triangular product overwrites its other operand. Should the CPU have to finish it, what that reads must be
// intact, so the triangle's longest panels go first.
std::vector<Step> UpdatePlan::steps(const Block& block) const {
  if (update_.c.is_structured()) return steps_along_diagonal();
  // One side stays narrow, so that the last tiles are small.
  const std::vector<Range> a_panels = row_panels(update_.a, block.rows.size, update_.b.is_triangular());
  const std::vector<Range> b_panels = row_panels(update_.b.transpose(), block.cols.size, !update_.a.transposed);
  const auto grow = [](Range& done, Range panel) {
    done = {done.size == 0 ? panel.begin : std::min(done.begin, panel.begin), done.size + panel.size};
  };
  auto next_a = a_panels.begin();
  auto next_b = b_panels.begin();
  Range rows;
  Range cols;
  std::vector<Step> steps;
  while (next_a != a_panels.end() || next_b != b_panels.end()) {
    if (next_b == b_panels.end() || (next_a != a_panels.end() && rows.size < cols.size)) {
      steps.push_back({*next_a, {}, {*next_a, cols}});
      grow(rows, *next_a++);
    } else {
      steps.push_back({{}, *next_b, {rows, *next_b}});
      grow(cols, *next_b++);
    }
  }
  // The lead slab brings all of that first symmetric panel, and every step must upload something.
  if (shares_raw_buffer(update_.a) || shares_raw_buffer(update_.b)) {
    steps[1].b_panel = steps[0].b_panel;
    steps.erase(steps.begin());
  }
  return steps;
}

// Each step uploads the same panel of A and B. Its tile is whole columns of the triangle, which copy fastest, so
// the steps start from the triangle's short columns.
std::vector<Step> UpdatePlan::steps_along_diagonal() const {
  const Index width = std::max(
      {least_panel_height(update_.a, true), least_panel_height(update_.b.transpose(), true), m_ / most_panels_});
  std::vector<Step> steps;
  for (const Range panel : panels_of(m_, width, packing_.tile)) {
    steps.push_back(
        {panel, panel, {update_.c.lower ? Range::between(panel.begin, m_) : Range{0, panel.end()}, panel}});
  }
  if (update_.c.lower) std::reverse(steps.begin(), steps.end());
  return steps;
}

}  // namespace blastoff
